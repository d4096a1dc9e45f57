// How the kernels on textures share out their work. plan.c is the other side.
// Include it after the push constants.
//
// Indices and sizes count elements, as (W, H, C, N). A workgroup covers a brick of them, and a thread visits
// a few indices, `item_step` apart.
#include "indices.glsl"

uvec4 first_index() {
  uvec4 masks = unpack_bytes(thread_masks);
  uvec4 thread = (gl_LocalInvocationIndex & masks) >> findLSB(masks | 256u);
  return brick_index() * brick_size + (thread << unpack_bytes(pitch_bits));
}

// With their dim known to the compiler, a thread's items share the arithmetic of the other three.
uvec4 item_index(uvec4 first, uint item) {
  return first + item * item_step * uvec4(equal(LANE, uvec4(ITEM_DIM)));
}
