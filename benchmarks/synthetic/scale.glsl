#version 450

layout(set = 0, binding = 0) buffer Values { float values[]; };
layout(local_size_x = 64) in;

void main() {
  const uint index = gl_GlobalInvocationID.x;
  values[index] = values[index] * ${SCALE} + ${OFFSET} + ${BIAS};
}
