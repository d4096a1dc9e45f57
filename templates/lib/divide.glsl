#ifndef DIVIDE_GLSL
#define DIVIDE_GLSL

// n / d for n < 2^31, given d's magic number from the planner, and `shift`, which is log2(d) rounded up.
uint divide(uint n, uint magic, uint shift) {
  uint high, low;
  umulExtended(n, magic, high, low);
  return (high + n) >> shift;
}

uint ceil_log2(uint d) {
  return findMSB(d - 1) + 1;
}

#endif
