"""What a family declares for its callers, its plan and its checks."""
