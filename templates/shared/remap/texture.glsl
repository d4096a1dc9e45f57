// Include it after `source`, `fetch_x`, PACKING, TEXEL, and FILL, which is a texel of the constant.

uvec4 source(uvec4 index) {
  index = min(index, sizes - 1);
  return uvec4(source(0, index.x), source(1, index.y), source(2, index.z), source(3, index.w));
}

TEXEL texel_at(uvec4 index) {
  TEXEL texel = FILL;
  [[unroll]] for (uint lane = 0; lane < (BY_LANE ? 4 : 1); lane++) {
    uvec4 from = source(index + lane * PACKING);
    if (inside(from, x_sizes)) {
      TEXEL found = fetch_x(from, x_sizes);
      if (BY_LANE) {
        texel[lane] = found[along(PACKING, from) % 4];
      } else {
        texel = mix(texel, found, real_lanes(PACKING, from, x_sizes));
      }
    }
  }
  return texel;
}
