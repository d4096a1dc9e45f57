// Quantised weights: 32 small integers along a line, and a scale. A thread fetches a block at a time.
//
// q8_0 is an f16 scale and 32 signed bytes. q4_0 is an f16 scale and 16 bytes, whose low halves are the first 16
// integers plus 8 and whose high halves are the rest. int8 is signed bytes alone, with a scale for each line.

const uint BLOCK_BYTES = SCALE_BYTES + 4 * INTEGER_BITS;

// GGUF's blocks start at even bytes, so each lies in exactly two words, or three. A step that is a whole number
// of words long leaves the block's place in them as it is.
Fetched fetch_block(Line line, uint first_k, uint own_k) {
  const bool KEEPS_SKIP = TILE_DEPTH / 32 * BLOCK_BYTES % 16 == 0;
  uint k = first_k + own_k, passed = first_k / 32 * BLOCK_BYTES;
  uint start = line.start.z + own_k / 32 * BLOCK_BYTES + (KEEPS_SKIP ? 0 : passed);
  bool real = WHOLE_STEPS || k < depth;
  uint word = real ? start / 16 + (KEEPS_SKIP ? passed / 16 : 0) : 0;
  uint more = SCALE_BYTES > 0 ? BLOCK_BYTES / 16 : real ? (start % 16 + min(depth - k, 32) - 1) / 16 : 0;
  uvec4 low = read_word(B, word), high = read_word(B, word + min(more, 1)), last = read_word(B, word + more);
  return Fetched(low, high, last, start % 16, uint(real), read_line_scale(line.index));
}

// Converting an integer is slow on most GPUs. Under the right exponent, its bits are a float already.
// With one of its two constants hidden, a compiler masks the bits and adds the exponent in one instruction.
float integer_at(uint bits, uint at) {
  uint exponent = (150 - at) << 23, middle = 1u << (at + INTEGER_BITS - 1);
  uint hidden = exponent + (INTEGER_BITS == 8 ? middle : 0) + (batches >> 31 << 23);
  precise float value = uintBitsToFloat(bits & (2 * middle - (1u << at)) ^ hidden) - uintBitsToFloat(exponent | middle);
  return value;
}

// Gives the scale.
float unpack_block(Fetched block, out float integers[32]) {
  uint bits[12] = {block.low.x,  block.low.y,  block.low.z,  block.low.w,  block.high.x, block.high.y,
                   block.high.z, block.high.w, block.last.x, block.last.y, block.last.z, block.last.w};
  [[unroll]] for (uint i = 0; i < INTEGER_BITS + 2; i++) {
    bits[i] = bool(block.skip & 8) ? bits[i + 2] : bits[i];
  }
  [[unroll]] for (uint i = 0; i < INTEGER_BITS + 1; i++) {
    bits[i] = bool(block.skip & 4) ? bits[i + 1] : bits[i];
  }
  uint shift = block.skip % 4 * 8;
  [[unroll]] for (uint i = 0; i < INTEGER_BITS; i++) {
    uvec2 pairs; // two bytes in the low half of each
    if (SCALE_BYTES > 0) {
      pairs = uvec2(shift > 0 ? bits[i + 1] : bits[i] >> 16, bits[i + 1] >> shift);
    } else {
      pairs = uvec2(bits[i] >> shift | bits[i + 1] << 1 << (31 - shift)) >> uvec2(0, 16);
    }
    [[unroll]] for (uint lane = 0; lane < 32 / INTEGER_BITS; lane++) {
      integers[4 * i + lane % 4 + lane / 4 * 16] = integer_at(pairs[lane / 2 % 2], lane % 2 * 8 + lane / 4 * 4);
    }
  }
  float scale = SCALE_BYTES > 0 ? from_f16(bits[0] >> shift) : unpack_line_scale(block.scale);
  return bool(block.lanes) ? scale : 0.0;
}
