"""A project's files: where they are, what a command asks of them, and how they are read and run safely."""
