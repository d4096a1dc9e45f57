#ifndef INDEXING_GLSL
#define INDEXING_GLSL

bool in_bounds(const ivec4 index, const ivec4 sizes) {
  return all(greaterThanEqual(index, ivec4(0))) && all(lessThan(index, sizes));
}

int to_offset(const ivec4 index, const ivec4 sizes) {
  return index.x + sizes.x * (index.y + sizes.y * (index.z + sizes.z * index.w));
}

ivec4 from_offset(int offset, const ivec4 sizes) {
  ivec4 index;
  for (int dim = 0; dim < 3; ++dim) {
    index[dim] = offset % sizes[dim];
    offset /= sizes[dim];
  }
  index.w = offset;
  return index;
}

ivec3 to_position(const ivec4 index, const ivec4 sizes) {
  return ivec3(index.xy, index.z + sizes.z * index.w);
}

#endif
