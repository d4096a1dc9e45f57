// Indices into textures, as (W, H, C, N).
#ifndef INDICES_GLSL
#define INDICES_GLSL

#include "vkgen/lib/divide.glsl"

const uvec4 LANE = uvec4(0, 1, 2, 3);

uvec4 unpack_bytes(uint bytes) {
  return (uvec4(bytes) >> (8 * LANE)) & 255u;
}

// A set of dims has a bit for each.
bvec4 unpack_dims(uint dims) {
  return bvec4(uvec4(dims) >> LANE & 1u);
}

// A workgroup's z counts through C, and then N.
uvec4 brick_index() {
  uint n = divide(gl_WorkGroupID.z, channel_bricks_magic, ceil_log2(channel_bricks));
  return uvec4(gl_WorkGroupID.xy, gl_WorkGroupID.z - n * channel_bricks, n);
}

bool inside(uvec4 index, uvec4 bounds) {
  return all(lessThan(index, bounds));
}

// In row-major order over some of the dims.
uint flatten(uvec4 index, uvec4 counts, bvec4 dims) {
  index = mix(uvec4(0), index, dims);
  counts = mix(uvec4(1), counts, dims);
  return ((index.w * counts.z + index.z) * counts.y + index.y) * counts.x + index.x;
}

uvec4 unflatten(uint place, uvec4 counts, bvec4 dims) {
  counts = mix(uvec4(1), counts, dims);
  uint y = place / counts.x, z = y / counts.y, w = z / counts.z;
  return mix(uvec4(0), uvec4(place, y, z, w) - uvec4(y, z, w, 0) * counts, dims);
}

// Reorders the dims: byte d of `sources` names the dim that becomes dim d, or is 4 for `absent`.
uvec4 reorder(uvec4 v, uint sources, uint absent) {
  uvec4 source = unpack_bytes(sources);
  uvec4 result = mix(uvec4(absent), v.xxxx, equal(source, uvec4(0)));
  result = mix(result, v.yyyy, equal(source, uvec4(1)));
  result = mix(result, v.zzzz, equal(source, uvec4(2)));
  return mix(result, v.wwww, equal(source, uvec4(3)));
}

#endif
