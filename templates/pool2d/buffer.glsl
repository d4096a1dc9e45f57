// Pooling on buffers. Include it after START, `combine`, `finish`, `load` and `store`.
// Places in the padding wrap around, so one comparison tells whether a row or a column is inside.
#include "vkgen/lib/divide.glsl"
#include "window.glsl"

const uint ROWS = (ITEMS - 1) * STRIDE_H + KERNEL_H;

// As (W, H, C, N), of the thread's first output.
uvec4 first_index(uint place) {
  uvec4 index;
  [[unroll]] for (uint dim = 0; dim < 3; dim++) {
    uint rest = divide(place, magics[dim], ceil_log2(places[dim]));
    index[dim] = place - rest * places[dim];
    place = rest;
  }
  index = uvec4(CHANNELS_FIRST ? index.yzx : index.xyz, place);
  return index * uvec4(1, ITEMS, 1, 1);
}

float element(uint row_start, uint w) {
  bool is_inside = w < x_sizes.x;
  float value = load(row_start + (is_inside ? w : 0) * x_strides.x);
  return is_inside ? value : START;
}

void add_row(inout float results[ITEMS], uint plane, uvec2 corner, uint row) {
  bool is_inside = corner.y + row < x_sizes.y;
  uint row_start = plane + (is_inside ? corner.y + row : 0) * x_strides.y;
  float value = element(row_start, corner.x);
  FOR_WINDOW(column, KERNEL_W - 1, value = combine(value, element(row_start, corner.x + column + 1)))
  value = is_inside ? value : START;
  [[unroll]] for (uint item = 0; item < ITEMS; item++) {
    if (row - item * STRIDE_H < KERNEL_H) {
      results[item] = row == item * STRIDE_H ? value : combine(results[item], value);
    }
  }
}

void main() {
  uint group = gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x;
  uint place = group * gl_WorkGroupSize.x + gl_LocalInvocationIndex;
  if (place >= places.w) {
    return;
  }
  uvec4 index = first_index(place);
  uvec2 corner = index.xy * uvec2(STRIDE_W, STRIDE_H) - uvec2(PADDING_W, PADDING_H);
  uint plane = x_origin + index.z * x_strides.z + index.w * x_strides.w;
  float results[ITEMS];
  FOR_WINDOW(row, ROWS, add_row(results, plane, corner, row))

  uvec4 terms = index * out_strides;
  uint offset = out_origin + terms.x + terms.y + terms.z + terms.w;
  [[unroll]] for (uint item = 0; item < ITEMS; item++) {
    if (index.y + item < sizes.y) {
      store(offset + item * out_strides.y, finish(results[item]));
    }
  }
}
