// Pooling on textures. Include it after PACKING, START, `combine` and `load`.
// Places in the padding wrap around, so one comparison tells whether they are inside.
#include "window.glsl"

// The window is taken in lines. Where W or H is packed, the lines lie side by side along that dim, four in a texel.
const bool ROWS_PACKED = PACKING == HEIGHT, LANES_APART = PACKING == CHANNELS;
const uvec4 ACROSS = ROWS_PACKED ? HEIGHT : WIDTH, ALONG = ROWS_PACKED ? WIDTH : HEIGHT;
const uint LINES = ROWS_PACKED ? KERNEL_H : KERNEL_W, LINE_LENGTH = ROWS_PACKED ? KERNEL_W : KERNEL_H;
const uint LINE_STRIDE = ROWS_PACKED ? STRIDE_H : STRIDE_W;
// The lanes of the first texel that lie before the first window, and the texels that four windows span.
const uint LEAD = LANES_APART ? 0 : (4 - (ROWS_PACKED ? PADDING_H : PADDING_W) % 4) % 4;
const uint TEXELS = LANES_APART ? LINES : (LEAD + 3 * LINE_STRIDE + LINES + 3) / 4;

vec4 combine(vec4 a, vec4 b) {
  return vec4(combine(a.x, b.x), combine(a.y, b.y), combine(a.z, b.z), combine(a.w, b.w));
}

vec4 texel_or_start(uvec4 index) {
  vec4 values = load(index);
  return inside(index, x_sizes) ? values : vec4(START);
}

void add_lines(inout vec4 results, uvec4 corner, uint texel) {
  uvec4 start = corner + ACROSS * (LANES_APART ? texel : 4 * texel - LEAD);
  vec4 lines = texel_or_start(start);
  FOR_WINDOW(i, LINE_LENGTH - 1, lines = combine(lines, texel_or_start(start + (i + 1) * ALONG)))
  if (LANES_APART) {
    results = combine(results, lines);
    return;
  }
  lines = mix(vec4(START), lines, real_lanes(PACKING, start, x_sizes));
  [[unroll]] for (uint line = 0; line < 4; line++) {
    [[unroll]] for (uint lane = 0; lane < 4; lane++) {
      if (4 * texel + line - LEAD - lane * LINE_STRIDE < LINES) {
        results[lane] = combine(results[lane], lines[line]);
      }
    }
  }
}

vec4 pool(uvec4 index) {
  uvec4 corner = index * uvec4(STRIDE_W, STRIDE_H, 1, 1) - uvec4(PADDING_W, PADDING_H, 0, 0);
  vec4 results = vec4(START);
  FOR_WINDOW(texel, TEXELS, add_lines(results, corner, texel))
  return results;
}
