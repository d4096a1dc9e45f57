"""The launch planner in `out/c/`: its core, and what each signature adds to it."""
