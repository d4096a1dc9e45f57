"""Vulkan objects behind plain values. Knows nothing of families."""
