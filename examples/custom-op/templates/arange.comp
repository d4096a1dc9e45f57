#version 450

layout(local_size_x = 64) in;
layout(binding = 0) writeonly buffer Output { SCALAR t_out[]; };
layout(push_constant) uniform Push { uint count; SCALAR start; SCALAR delta; };

void main() {
  const uint i = gl_GlobalInvocationID.x;
  if (i < count) {
    t_out[i] = start + SCALAR(i) * delta;
  }
}
