"""What a SPIR-V module declares and what it needs from a device."""
