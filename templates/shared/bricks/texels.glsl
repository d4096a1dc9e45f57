// Between `values` and textures, a texel at a time.
// Include it after operands.glsl, PACKING, `sizes`, `operand_dims`, and RAGGED_DIMS, the set of dims along
// which an index may be past the edge.
#include "vkgen/lib/packing.glsl"
#include "indices.glsl"

uvec4 load_texel(uint operand, ivec3 position);
void store_texel(uint operand, ivec3 position, uvec4 bits);

// Clamping keeps stray threads in the image, and broadcasts along the dims that the operand lacks.
// The lanes go to the values from `first` on.
void load_lanes(uint operand, uvec4 index, uint first) {
  bvec4 dims = unpack_dims(operand_dims[operand / 8] >> (operand % 8 * 4));
  uvec4 bounds = mix(uvec4(1), sizes, dims);
  uvec4 nearest = mix(uvec4(0), mix(index, min(index, sizes - 1), unpack_dims(RAGGED_DIMS)), dims);
  uvec4 bits = flatten(nearest, bounds, bvec4(true)) + LANE * flatten(PACKING, bounds, bvec4(true));
  if (operand < TENSORS) {
    bits = load_texel(operand, texel_position(PACKING, nearest, bounds));
  }
  bits = along(PACKING, uvec4(dims)) == 0 ? bits.xxxx : bits;
  bits = format_of(operand) == BF16 ? bits << 16 : bits;
  VALUE(first, operand) = bits.x;
  VALUE(first + 1, operand) = bits.y;
  VALUE(first + 2, operand) = bits.z;
  VALUE(first + 3, operand) = bits.w;
}

bool stores_round() {
  return returns_nearest();
}

// A value that the image's format holds exactly, as a store need not round or wrap any other.
uvec4 fit_texel(uint format, uvec4 bits) {
  vec4 v = uintBitsToFloat(bits);
  if (format == F16) {
    return floatBitsToUint(through_f16(v));
  }
  uint unused = 32 - bit_width(format);
  bool is_signed = format == I8 || format == I16;
  return format == BF16 ? to_bf16(v) : is_signed ? uvec4(ivec4(bits << unused) >> unused) : bits << unused >> unused;
}

// Padding lanes get zeros.
void write_texel(uint operand, uvec4 index, uvec4 bounds, uvec4 bits, bool may_be_padded) {
  bits = fit_texel(format_of(operand), bits);
  bits = may_be_padded ? mix(uvec4(0), bits, real_lanes(PACKING, index, bounds)) : bits;
  store_texel(operand, texel_position(PACKING, index, bounds), bits);
}

void store_lanes(uvec4 index, uint first) {
  [[unroll]] for (uint operand = 0; operand < ELEMENT_OUTPUTS; operand++) {
    uvec4 bits;
    [[unroll]] for (uint lane = 0; lane < 4; lane++) {
      bits[lane] = VALUE(first + lane, operand);
    }
    write_texel(operand, index, sizes, bits, along(PACKING, uvec4(unpack_dims(RAGGED_DIMS))) == 1);
  }
}
