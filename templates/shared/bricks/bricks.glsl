// How the kernels on textures share out their work. plan.c is the other side.
// Include it after the push constants.
//
// Indices and sizes count elements, as (W, H, C, N). A workgroup covers a brick of them, and a thread visits
// a few indices, `item_step` apart.
#include "vkgen/lib/divide.glsl"

const uvec4 LANE = uvec4(0, 1, 2, 3);

uvec4 unpack_bytes(uint bytes) {
  return (uvec4(bytes) >> (8 * LANE)) & 255u;
}

uvec4 brick_index() {
  uint n = divide(gl_WorkGroupID.z, channel_bricks_magic, ceil_log2(channel_bricks));
  return uvec4(gl_WorkGroupID.xy, gl_WorkGroupID.z - n * channel_bricks, n);
}

uvec4 first_index() {
  uvec4 masks = unpack_bytes(thread_masks);
  uvec4 thread = (gl_LocalInvocationIndex & masks) >> findLSB(masks | 256u);
  return brick_index() * brick_size + (thread << unpack_bytes(pitch_bits));
}

// With their dim known to the compiler, a thread's items share the arithmetic of the other three.
uvec4 item_index(uvec4 first, uint item) {
  return first + item * item_step * uvec4(equal(LANE, uvec4(ITEM_DIM)));
}

bool inside(uvec4 index, uvec4 bounds) {
  return all(lessThan(index, bounds));
}

// Reorders the dims: byte d of `sources` names the dim that becomes dim d, or is 4 for `absent`.
uvec4 reorder(uvec4 v, uint sources, uint absent) {
  uvec4 source = unpack_bytes(sources);
  uvec4 result = mix(uvec4(absent), v.xxxx, equal(source, uvec4(0)));
  result = mix(result, v.yyyy, equal(source, uvec4(1)));
  result = mix(result, v.zzzz, equal(source, uvec4(2)));
  return mix(result, v.wwww, equal(source, uvec4(3)));
}
