"""Variant files and `vkgen.yaml` as frozen values."""
