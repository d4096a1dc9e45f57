"""The files of an output folder, and the writer that owns it."""
