"""Expands GLSL templates into SPIR-V, a manifest and C dispatch tables."""

__version__ = "0.1.0"
