"""GLSL to validated SPIR-V modules."""
