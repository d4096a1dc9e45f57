// ExecuTorch's texture layouts. Indices and sizes count elements, as (W, H, C, N).
// Four neighbours along the packed dim share a texel, and batches are stacked along z.
#ifndef PACKING_GLSL
#define PACKING_GLSL

const uvec4 WIDTH = uvec4(1, 0, 0, 0), HEIGHT = uvec4(0, 1, 0, 0), CHANNELS = uvec4(0, 0, 1, 0);

uint along(uvec4 packing, uvec4 v) {
  return packing.x * v.x + packing.y * v.y + packing.z * v.z;
}

// The texels along each dim.
uvec4 texel_counts(uvec4 packing, uvec4 sizes) {
  return (sizes + 3 * packing) >> (2 * packing);
}

ivec3 texel_position(uvec4 packing, uvec4 index, uvec4 sizes) {
  uvec4 texel = index >> (2 * packing);
  return ivec3(texel.xy, texel.w * texel_counts(packing, sizes).z + texel.z);
}

// Which lanes of the texel that starts at `index` hold elements, not padding.
bvec4 real_lanes(uvec4 packing, uvec4 index, uvec4 sizes) {
  return lessThan(along(packing, index) + uvec4(0, 1, 2, 3), uvec4(along(packing, sizes)));
}

#endif
