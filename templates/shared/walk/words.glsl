// Between `values` and buffers, LANES elements at a time. A line is a run of elements along one dim, and a word the
// part of it that a thread takes at once. Include it after operands.glsl, LANES and ACCESSES.

uint load_element(uint operand, uint offset);
uvec4 load_word(uint operand, uint index);
void store_element(uint operand, uint offset, uint bits);
void store_word(uint operand, uint index, uvec4 bits);

// An operand's words line up with the thread's or straddle them, or it repeats one element or has any other stride.
const uint DIRECT = 0, STRADDLED = 1, REPEATED = 2, GATHERED = 3;

uint access_of(uint operand) {
  return ACCESSES >> (2 * operand) & 3u;
}

const uint ALL_LANES = (1u << LANES) - 1;

struct Word {
  int start; // the column of lane 0, which may lie before the line
  uint line_length;
  bool is_whole; // known to lie within the line before the kernel runs
};

// The column nearest to a lane that is within the line.
uint nearest_column(Word word, uint lane) {
  return word.is_whole ? word.start + lane : uint(clamp(word.start + int(lane), 0, int(word.line_length) - 1));
}

// A bit for each lane that is within the line.
uint lanes_in_line(Word word) {
  uint end = uint(clamp(int(word.line_length) - word.start, 0, int(LANES)));
  return word.is_whole ? ALL_LANES : ALL_LANES << max(-word.start, 0) & ~(ALL_LANES << end) & ALL_LANES;
}

// `line` is the offset of the line's first element. The lanes go to the values from `first` on.
void load_lanes(uint operand, uint line, uint stride, Word word, uint first) {
  uint format = format_of(operand), access = access_of(operand);
  if (access < REPEATED) {
    uvec4 bits = load_word(operand, (line + nearest_column(word, 0)) / LANES);
    if (access == STRADDLED) {
      uvec4 high = load_word(operand, (line + nearest_column(word, LANES - 1)) / LANES);
      bits = straddle(bits, high, LANES * bit_width(format), (line + word.start) % LANES * bit_width(format));
    }
    [[unroll]] for (uint lane = 0; lane < LANES; lane++) {
      VALUE(first + lane, operand) = get_lane(format, bits, lane);
    }
  } else {
    [[unroll]] for (uint lane = 0; lane < LANES; lane++) {
      uint column = operand < TENSORS ? nearest_column(word, lane) : word.start + lane;
      uint bits = load_element(operand, line + column * (access == REPEATED ? 0 : stride));
      VALUE(first + lane, operand) = get_lane(format, uvec4(bits), 0);
    }
  }
}

bool stores_round() {
  return packs_to_nearest();
}

uvec4 pack_lanes(uint operand, uint first) {
  uint format = format_of(operand), width = bit_width(format);
  uvec4 bits = uvec4(0);
  [[unroll]] for (uint lane = 0; lane < LANES; lane++) {
    uint value = VALUE(first + lane, operand);
    if (format != F16) {
      bits |= in_cell(lane * width / 32, narrow(format, value) << (lane * width % 32));
    } else if (lane % 2 == 1) {
      bits |= in_cell(lane / 2, packHalf2x16(uintBitsToFloat(uvec2(VALUE(first + lane / 2 * 2, operand), value))));
    }
  }
  return bits;
}

void store_lanes(uint operand, uint line, uint stride, Word word, uint first) {
  uint lanes = lanes_in_line(word);
  if (access_of(operand) == DIRECT && lanes == ALL_LANES) {
    store_word(operand, (line + word.start) / LANES, pack_lanes(operand, first));
  } else {
    [[unroll]] for (uint lane = 0; lane < LANES; lane++) {
      if (bool(lanes & 1u << lane)) {
        uint bits = narrow(format_of(operand), VALUE(first + lane, operand));
        store_element(operand, line + (word.start + lane) * stride, bits);
      }
    }
  }
}
