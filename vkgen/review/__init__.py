"""What helps to review a change: `diff` and `lint`."""
