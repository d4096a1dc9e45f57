// A convolution in which each output channel reads one input channel. A thread computes a quad along QUAD_DIM, at
// OWN_PIXELS pixels in a line. Once the loops are unrolled, the loads that their windows share are made once.

const uint ITEM_DIM = QUAD_DIM == 1 ? 0 : 1;
const bool LANES_ARE_CHANNELS = QUAD_DIM == 2;

ivec4 unit(uint dim) {
  return ivec4(dim == 0, dim == 1, dim == 2, dim == 3);
}

// A lane of the input at `pixel`, or 0 in the padding. Its place does not depend on which, so equal loads look equal.
float read_input(ivec2 pixel, ivec4 channels, int image, uint lane) {
  bool in_quads = A_ACCESS == ALONG_WORDS;
  ivec2 nearest = clamp(pixel, ivec2(0), ivec2(in_size) - 1);
  ivec3 place = place_at(A, ivec4(nearest, channels[LANES_ARE_CHANNELS && !in_quads ? lane : 0], image));
  float value = in_quads ? read_x_quad(place)[lane] : read_x(place);
  return pixel == nearest ? value : 0.0;
}

vec4 read_weights(ivec4 channels, uint tap) {
  vec4 weights;
  [[unroll]] for (uint lane = 0; lane < 4; lane++) {
    uint at = lane * TAPS + tap;
    weights[lane] = B_ACCESS == ALONG_WORDS
                        ? read_weight_quad((origins[B] + channels.x * TAPS) / 4 + at / 4)[at % 4]
                        : read_weight(place_at(B, ivec4(tap_at(tap), 0, channels[LANES_ARE_CHANNELS ? lane : 0])).z);
  }
  return weights;
}

// The thread's first output. Neighbours follow the output's memory: the quads' dim, then W, H and C.
ivec4 first_output(ivec4 sizes) {
  uvec4 shape = 1 + 3 * unit(QUAD_DIM) + (OWN_PIXELS - 1) * unit(ITEM_DIM), counts = (sizes + shape - 1) / shape;
  uvec4 first;
  first.w = group_index() * THREADS + gl_LocalInvocationIndex;
  [[unroll]] for (uint turn = 0; turn < 3; turn++) {
    uint dim = turn == 0 ? QUAD_DIM : turn <= QUAD_DIM ? turn - 1 : turn;
    first[dim] = first.w % counts[dim] * shape[dim];
    first.w /= counts[dim];
  }
  return ivec4(first);
}

void main() {
  ivec4 sizes = ivec4(out_size, batches * columns, rows / (out_size.x * out_size.y)), first = first_output(sizes);
  if (uint(first.w) >= sizes.w) {
    return;
  }

  ivec4 channels = min(first.z + ivec4(0, 1, 2, 3) * int(LANES_ARE_CHANNELS), sizes.z - 1);
  ivec4 sources = A_ACCESS == ALONG_WORDS || columns == 1 ? channels : channels / int(columns);
  ivec2 corner = window_corner(first.xy), pitch = ivec2(WINDOW_STEP_X, WINDOW_STEP_Y);
  vec4 sums[OWN_PIXELS];
  [[unroll]] for (uint item = 0; item < OWN_PIXELS; item++) {
    sums[item] = vec4(0);
  }
  for (uint turn = 0; turn < TAPS / UNROLLED; turn++) {
    uint first_tap = UNROLLED == TAPS ? 0 : turn * UNROLLED; // a compiler may keep a loop of one turn
    [[unroll]] for (uint tap = 0; tap < UNROLLED; tap++) {
      vec4 weights = read_weights(channels, first_tap + tap);
      ivec2 start = corner + tap_offset(first_tap);
      [[unroll]] for (uint item = 0; item < OWN_PIXELS; item++) {
        [[unroll]] for (uint lane = 0; lane < 4; lane++) {
          ivec2 offset = (int(item) * unit(ITEM_DIM).xy + int(lane) * unit(QUAD_DIM).xy) * pitch + tap_offset(tap);
          sums[item][lane] = fma(read_input(start + offset, sources, first.w, lane), weights[lane], sums[item][lane]);
        }
      }
    }
  }

  Quad quads[OWN_PIXELS];
  [[unroll]] for (uint item = 0; item < OWN_PIXELS; item++) {
    ivec4 start = first + int(item) * unit(ITEM_DIM);
    quads[item].count = start[ITEM_DIM] < sizes[ITEM_DIM] ? min(sizes[QUAD_DIM] - start[QUAD_DIM], 4) : 0;
    quads[item].biases = channels;
    [[unroll]] for (uint lane = 0; lane < (OUT_IS_ALIGNED ? 1 : 4); lane++) {
      ivec4 index = min(start + int(lane) * unit(QUAD_DIM), sizes - 1);
      quads[item].places[lane] = place_at(OUT, index);
      quads[item].residuals[lane] = place_at(RESIDUAL, index).z;
    }
    sums[item] = finish_quad(quads[item], sums[item]);
  }
  [[unroll]] for (uint item = 0; item < OWN_PIXELS; item++) {
    write_quad(quads[item], sums[item]);
  }
}
