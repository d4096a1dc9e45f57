// Where the elements of batched matrices are. plan.c is the other side.

const uint THIRD = HAS_RESIDUAL ? RESIDUAL : B;

ivec3 batch_places[4]; // by side

ivec3 step_of(uint side, int stride) {
  return stride_step(side < OUT ? is_texture(side) : OUT_IS_TEXTURE, stride);
}

void select_batch(uint batch) {
  ivec3 a = ivec3(0), out_place = ivec3(0), third = ivec3(0);
  for (uint dim = 0; batch > 0 && dim < 4; dim++) {
    uint size = dim < 3 ? batch_sizes[dim] : batches;
    int index = int(batch % size);
    batch /= size;
    a += index * step_of(A, a_batch_strides[dim]);
    out_place += index * step_of(OUT, out_batch_strides[dim]);
    third += index * step_of(THIRD, third_batch_strides[dim]);
  }
  batch_places = ivec3[](a, THIRD == B ? third : ivec3(0), out_place, third);
}

ivec3 line_start(uint side, uint line) {
  return batch_places[side] + ivec3(0, 0, origins[side]) + int(line) * step_of(side, line_strides[side]);
}

ivec3 line_step(uint side, uint step, uint lane) {
  bool is_adjacent = side == A   ? !is_texture(A) && A_ACCESS <= ALONG_SHIFTED
                     : side == B ? !is_texture(B) && B_ACCESS <= ALONG_SHIFTED
                                 : !OUT_IS_TEXTURE && OUT_ACCESS == ALONG_WORDS;
  return int(step + lane) * step_of(side, is_adjacent ? 1 : step_strides[side]);
}

bool may_be_padded(uint side) {
  return false;
}

bool is_padding(uint side, ivec3 place) {
  return false;
}

uint bias_index(uint column) {
  return column;
}
