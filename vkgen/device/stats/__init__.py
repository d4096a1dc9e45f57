"""`vkgen stats`: what a driver's own compiler makes of each variant."""
