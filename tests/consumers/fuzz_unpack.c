// Writes every module to stdout, and then unpacks damaged copies, each in a buffer of exactly its size.

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "vkgen_types.h"

static uint32_t below(uint32_t bound) {
  static uint64_t state = 1;
  state = state * 6364136223846793005u + 1442695040888963407u;
  return (uint32_t)(state >> 33) % bound;
}

static bool unpack_damaged(vkgen_variant variant) {
  vkgen_packed_module packed = *variant.packed;
  if (!below(4)) packed.run_size = below(packed.run_size);
  if (!below(8)) packed.start = below(2 * packed.start + 100);
  if (!below(8)) variant.spirv_size = below(2 * (uint32_t)variant.spirv_size) / 4 * 4;
  uint8_t *run = malloc(packed.run_size);
  memcpy(run, packed.run, packed.run_size);
  for (uint32_t count = below(4); count && packed.run_size; count--) {
    // Half of the time in the first block's header, where the codes are.
    run[below(below(2) || packed.run_size < 64 ? packed.run_size : 64)] ^= (uint8_t)(1 + below(255));
  }
  if (!below(16)) {
    for (uint32_t i = 0; i < packed.run_size; i++) run[i] = (uint8_t)below(256);
  }
  packed.run = run;
  variant.packed = &packed;
  uint32_t *words = malloc(variant.spirv_size);
  const bool is_taken = vkgen_variant_unpack(&variant, words, variant.spirv_size);
  free(words);
  free(run);
  return is_taken;
}

int main(int argument_count, char **arguments) {
  for (size_t i = 0; i < vkgen_variant_count(); i++) {
    const vkgen_variant *variant = vkgen_variant_at(i);
    uint32_t *words = malloc(variant->spirv_size);
    if (vkgen_variant_unpack(variant, words, variant->spirv_size - 1)) return 1;
    if (!vkgen_variant_unpack(variant, words, variant->spirv_size)) return 2;
    fwrite(words, 1, variant->spirv_size, stdout);
    free(words);
  }
  const long rounds = argument_count > 1 ? atol(arguments[1]) : 0;
  long taken = 0;
  for (long round = 0; round < rounds; round++) {
    taken += unpack_damaged(*vkgen_variant_at(below((uint32_t)vkgen_variant_count())));
  }
  fprintf(stderr, "%ld %ld", taken, rounds - taken);
}
