// Places in the tensors of a product. A place is (x, y, plane) in a texture, counted in elements: batches are stacked
// along the planes. In a buffer, its z is an offset.

const uint A = 0, B = 1, OUT = 2, RESIDUAL = 3; // the sides

// A texture's strides count planes, but for these two.
const int STRIDE_X = -1, STRIDE_Y = -2;

// Four outputs that are stored together: a texel, an aligned part of a buffer, or any four elements of one.
struct Quad {
  ivec3 places[4];
  ivec4 residuals; // offsets in a buffer
  uvec4 biases;
  uint count; // of the lanes that are real
};

const bool DOWN = OUT_ACCESS >= ACROSS_WORDS; // quads run down a column, so their lanes have one bias
const bool OUT_IS_ALIGNED = OUT_ACCESS == ALONG_WORDS || OUT_ACCESS == ACROSS_WORDS;

uint group_index() {
  return gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x;
}

ivec3 packed_step(uint packing) {
  return ivec3(packing == 0, packing == 1, packing == 2);
}

ivec3 texel_at(uint packing, ivec3 place) {
  return place >> (2 * packed_step(packing));
}

ivec3 stride_step(bool in_texture, int stride) {
  return in_texture ? ivec3(stride == STRIDE_X, stride == STRIDE_Y, max(stride, 0)) : ivec3(0, 0, stride);
}
