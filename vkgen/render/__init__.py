"""Templates to GLSL."""
