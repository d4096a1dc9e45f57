"""A front end for shader trees written for ExecuTorch's generator, and an emitter of the `spv.cpp` that it links."""
