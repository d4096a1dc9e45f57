// A run is 16 bytes of an operand: LANES elements along a line, or one each across neighbouring lines.
// Fetching only issues the loads. Unpacking waits for them, so a kernel has other work between the two.

const uint LANE_BITS = 128 / LANES;

// What stays the same for a thread's fetches from one step to the next.
struct Line {
  ivec3 start;
  uint index;
};

struct Fetched {
  uvec4 low, high, last;
  uint skip;  // the elements of `low`, or for a block its bytes, that come before the first
  uint lanes; // a bit for each that is real
  uint scale;
};

uint access_of(uint side) {
  return side == A ? A_ACCESS : B_ACCESS;
}

bool runs_across(uint side) {
  return access_of(side) == ACROSS_WORDS || access_of(side) == ACROSS_SHIFTED;
}

uint line_count(uint side) {
  return side == A ? rows : columns;
}

// A line of the tile that is past the end repeats a real one.
Line find_line(uint side, uint in_tile) {
  uint index = min(tile_corner[side] + in_tile, (line_count(side) - 1) & ~(runs_across(side) ? LANES - 1 : 0));
  return Line(line_start(side, index), index);
}

// Shifts an element into the last lane of the run, which has one to each uint of `low` and `high`.
void gather_lane(uint side, Line line, uint k, uint lane, inout Fetched run) {
  uint packing = side == A ? A_PACKING : B_PACKING;
  ivec3 place = line.start + line_step(side, k, lane);
  bool real = (WHOLE_STEPS || k + lane < depth) && !is_padding(side, place);
  place = real ? place : ivec3(0);
  uint element = is_texture(side) ? read_texel(side, texel_at(packing, place))[place[packing] & 3]
                                  : read_element(side, place.z);
  run.low = uvec4(run.low.yzw, LANES > 4 ? run.high.x : element);
  run.high = uvec4(run.high.yzw, element);
  run.lanes |= uint(real) << lane;
}

Fetched gather_run(uint side, Line line, uint k) {
  Fetched run = Fetched(uvec4(0), uvec4(0), uvec4(0), 0, 0, 0);
  if (HAS_FEW_REGISTERS && (is_texture(side) || (STRATEGY == VECTORS && LANES > 4))) { // all at once would spill
    [[dont_unroll]] for (uint lane = 0; lane < LANES; lane++) {
      gather_lane(side, line, k, lane, run);
    }
  } else {
    [[unroll]] for (uint lane = 0; lane < LANES; lane++) {
      gather_lane(side, line, k, lane, run);
    }
  }
  return run;
}

// What is not real is read from place 0, so that no load needs a branch.
Fetched fetch_run(uint side, Line line, uint k) {
  uint access = access_of(side);
  if (access == ALONG_ELEMENTS || access == ACROSS_ELEMENTS) {
    return gather_run(side, line, k);
  }
  ivec3 step = line_step(side, k, 0), place = line.start + step;
  bool real = (WHOLE_STEPS || k < depth) && !is_padding(side, place);
  uint left = runs_across(side) ? line_count(side) - line.index : WHOLE_STEPS ? LANES : depth - k;
  uint count = real ? min(left, LANES) : 1;

  Fetched run = Fetched(uvec4(0), uvec4(0), uvec4(0), 0, real ? (1 << count) - 1 : 0, 0);
  if (is_texture(side)) {
    uint packing = side == A ? A_PACKING : B_PACKING;
    ivec3 texel = real ? texel_at(packing, place) : ivec3(0);
    run.low = read_texel(side, texel);
    run.high = LANES > 4 ? read_texel(side, texel + int(count > 4) * packed_step(packing)) : uvec4(0);
  } else if (access == ALONG_WORDS || access == ACROSS_WORDS) {
    const int BITS = LANES == 4 ? 2 : 3;
    run.low = read_word(side, real ? (line.start.z >> BITS) + (step.z >> BITS) : 0);
    run.lanes = uint(real);
  } else {
    uint first = real ? place.z : 0;
    run.low = read_word(side, first / LANES);
    run.high = read_word(side, (first + count - 1) / LANES);
    run.skip = first % LANES;
  }
  return run;
}

// The run's bits, with zeros past the depth and in the padding.
uvec4 unpack_run(uint side, Fetched run) {
  uint access = access_of(side);
  bool is_gathered = access == ALONG_ELEMENTS || access == ACROSS_ELEMENTS;
  uvec4 word = run.low;
  if (is_gathered || is_texture(side)) {
    word = join_lanes(side, run.low, run.high);
  } else if (access == ALONG_SHIFTED || access == ACROSS_SHIFTED) {
    word = straddle(run.low, run.high, 128, run.skip * LANE_BITS);
  }
  if (WHOLE_STEPS && !may_be_padded(side)) {
    return word;
  }
  if (runs_across(side) || (access == ALONG_WORDS && !is_texture(side)) || (WHOLE_STEPS && !is_gathered)) {
    return mix(uvec4(0), word, bvec4(run.lanes));
  }
  uvec4 mask = uvec4(0);
  [[unroll]] for (uint lane = 0; lane < LANES; lane++) {
    mask[lane * 4 / LANES] |= bool(run.lanes & 1u << lane) ? ~0u >> (32 - LANE_BITS) << lane * LANE_BITS % 32 : 0;
  }
  return word & mask;
}
