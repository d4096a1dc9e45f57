"""Finds what compiles, but fails on some devices."""
