"""The plugin inside one pytest session: collection, the run of each test, and the record of it."""
