#version 450
// Shows whether a driver stores infinities and NaN to an f16 image as they are, and leaves the other lanes alone.
// After an edit: glslc -O --target-env=vulkan1.1 half_store.comp -o half_store.spv

layout(binding = 0, rgba16f) writeonly uniform image3D image;
layout(push_constant) uniform Push { vec4 texel; };

void main() {
  imageStore(image, ivec3(0), texel);
}
