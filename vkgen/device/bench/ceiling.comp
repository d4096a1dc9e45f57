#version 450
// The copy that `vkgen bench` takes as a device's ceiling. It is apart from the library, which it is there to judge.
// After an edit: glslc -O --target-env=vulkan1.1 ceiling.comp -o ceiling.spv

layout(local_size_x = 128, local_size_x_id = 0) in;
layout(binding = 0) writeonly restrict buffer Target { uvec4 target[]; };
layout(binding = 1) readonly restrict buffer Source { uvec4 source[]; };

void main() {
  const uint index = gl_GlobalInvocationID.y * gl_NumWorkGroups.x * gl_WorkGroupSize.x + gl_GlobalInvocationID.x;
  target[index] = source[index];
}
