"""One module for each command. A command imports what it needs when it runs, so that `--help` stays quick."""
