"""`vkgen bench`."""
