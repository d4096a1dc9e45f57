// A convolution as a product: a batch is a group, a row is a pixel of the output, a column is one of the group's
// output channels, and the depth runs over the window's taps and the group's input channels.
#include "vkgen/lib/divide.glsl"

const uint TAPS = WINDOW_X * WINDOW_Y;

uint group;

// For an index, or a step between two, as (W, H, C, N). A buffer's place also has the pixel, to tell the padding by.
ivec3 place_of(uint side, ivec4 index) {
  ivec4 steps = strides[side] * index;
  bool in_texture = side < OUT ? is_texture(side) : OUT_IS_TEXTURE;
  return ivec3(index.xy, (in_texture ? 0 : steps.x + steps.y) + steps.z + steps.w);
}

ivec3 place_at(uint side, ivec4 index) {
  return place_of(side, index) + ivec3(0, 0, origins[side]);
}

// Where the window of an output's pixel starts in the input.
ivec2 window_corner(uvec2 pixel) {
  return ivec2(pixel * uvec2(WINDOW_STEP_X, WINDOW_STEP_Y)) - padding;
}

ivec2 tap_at(uint tap) {
  return ivec2(tap % WINDOW_X, tap / WINDOW_X);
}

ivec2 tap_offset(uint tap) {
  return tap_at(tap) * ivec2(DILATION_X, DILATION_Y);
}

void select_batch(uint batch) {
  group = batch;
}

ivec3 line_start(uint side, uint line) {
  if (side == B) {
    return place_at(B, ivec4(0, 0, 0, group * columns + line));
  }
  uint channel = group * (side == A ? depth / TAPS : columns);
  if (side == A ? X_IS_FLAT : OUT_IS_FLAT) {
    return place_at(side, ivec4(line, 0, channel, 0));
  }
  uint scanline = line / out_size.x, image = scanline / out_size.y;
  uvec2 pixel = uvec2(line - scanline * out_size.x, scanline - image * out_size.y);
  return place_at(side, ivec4(side == A ? window_corner(pixel) : ivec2(pixel), channel, image));
}

ivec3 line_step(uint side, uint step, uint lane) {
  if (side >= OUT) {
    return OUT_ACCESS == ALONG_WORDS ? ivec3(0, 0, step) : place_of(side, ivec4(0, 0, step, 0));
  }
  if (side == B ? B_ACCESS <= ALONG_SHIFTED : TAPS == 1 && A_ACCESS <= ALONG_SHIFTED) {
    return ivec3(0, 0, step);
  }
  uint tap = (step + lane) % TAPS, channel = (step + lane) / TAPS;
  if (DEPTH_ORDER == CHANNELS_FIRST) { // a run never leaves its tap
    tap = divide(step, channels_magic, ceil_log2(depth / TAPS));
    channel = step - tap * (depth / TAPS) + lane;
  }
  return place_of(side, ivec4(side == A ? tap_offset(tap) : tap_at(tap), channel, 0));
}

bool may_be_padded(uint side) {
  return side == A && IS_PADDED;
}

bool is_padding(uint side, ivec3 place) {
  return may_be_padded(side) && any(greaterThanEqual(uvec2(place.xy), in_size));
}

uint bias_index(uint column) {
  return group * columns + column;
}
