"""`vkgen verify`."""
