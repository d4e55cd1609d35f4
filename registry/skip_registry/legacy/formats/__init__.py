"""One module for each kind of legacy list. Each follows the code of the tool that reads that list."""
