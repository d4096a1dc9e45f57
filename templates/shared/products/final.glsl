// The second of two passes: a thread adds up the parts' sums for a quad, and finishes and stores it.

void main() {
  uint row_quads = (sizes[0] + 3) / 4;
  uint quad_index = group_index() * gl_WorkGroupSize.x + gl_LocalInvocationIndex;
  uint rest = quad_index / row_quads, column = (quad_index - rest * row_quads) * 4, first_sum = rest * sizes[0];
  if (rest >= count / sizes[0]) {
    return;
  }

  ivec3 place = ivec3(0, 0, out_origin);
  int residual = residual_origin;
  uint bias = 0;
  for (uint dim = 1; rest > 0; dim++) {
    uint index = rest % sizes[dim];
    rest /= sizes[dim];
    place += int(index) * stride_step(OUT_IS_TEXTURE, out_strides[dim]);
    residual += int(index) * residual_strides[dim];
    bias = dim == bias_dim ? index : bias;
  }

  uvec4 columns = min(column + uvec4(0, 1, 2, 3), sizes[0] - 1);
  Quad quad;
  quad.count = min(sizes[0] - column, 4);
  quad.biases = DOWN ? uvec4(bias) : columns;
  quad.residuals = residual + ivec4(columns) * residual_strides[0];
  [[unroll]] for (uint lane = 0; lane < 4; lane++) {
    quad.places[lane] = place + int(columns[lane]) * stride_step(OUT_IS_TEXTURE, out_strides[0]);
  }

  vec4 sums = vec4(0);
  for (uint part = 0; part < parts; part++) {
    uvec4 at = part * count + first_sum + columns;
    sums += vec4(t_scratch[at.x], t_scratch[at.y], t_scratch[at.z], t_scratch[at.w]);
  }
  write_quad(quad, finish_quad(quad, sums));
}
