"""A built `out/c/`, compiled and called from Python."""
