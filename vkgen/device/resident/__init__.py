"""Tensors that stay on the device, and sequences of calls that are recorded once and replayed."""
