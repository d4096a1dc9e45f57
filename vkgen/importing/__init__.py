"""`vkgen import`: from the glslc command lines of an existing build to variant files."""
