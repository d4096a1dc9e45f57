#ifndef DIVIDE_GLSL
#define DIVIDE_GLSL

// n / d for n < 2^31, given the magic number and shift that the planner works out from d.
uint divide(uint n, uint magic, uint shift) {
  uint high, low;
  umulExtended(n, magic, high, low);
  return (high + n) >> shift;
}

#endif
