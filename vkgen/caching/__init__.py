"""What makes a rebuild cheap: the store, its size bound, and the record of a finished build."""
