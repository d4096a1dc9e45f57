"""Compares two states of a project's generated shaders."""
