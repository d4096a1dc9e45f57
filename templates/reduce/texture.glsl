// Reductions on textures. texture.c is the other side. Include it after Value, Values, PACKING, START and combine.
// A second pass also defines READS_PARTS.
#include "vkgen/shared/bricks/bricks.glsl"

Values combine(Values a, Values b) {
  return Values(combine(a.x, b.x), combine(a.y, b.y), combine(a.z, b.z), combine(a.w, b.w));
}

#define Cell Values
#include "vkgen/lib/workers.glsl"

void store(uvec4 index, uvec4 out_sizes, Values result);

// The scratch buffer holds the output's texels once for each part.
uint scratch_index(uint part, uvec4 index, uvec4 out_sizes) {
  uvec4 counts = texel_counts(PACKING, out_sizes);
  uvec3 at = texel_position(PACKING, index, out_sizes);
  return ((part * counts.w * counts.z + at.z) * counts.y + at.y) * counts.x + at.x;
}

uint own_part() {
  uvec4 terms = brick_index() * part_steps;
  return terms.x + terms.y + terms.z + terms.w;
}

#ifdef READS_PARTS
// `sizes` are the output's, and the highest bits of a thread's index choose the worker.
void main() {
  uvec4 index = first_index();
  uvec4 nearest = min(index, sizes - 1);
  uint worker_bits = bitCount(worker_mask);
  uint worker = gl_LocalInvocationIndex / (gl_WorkGroupSize.x >> worker_bits);

  Values results[OUTPUTS];
  results[0] = Values(START);
  for (uint first = worker; first < part_count; first += ITEMS << worker_bits) {
    [[unroll]] for (uint item = 0; item < ITEMS; item++) {
      uint part = first + (item << worker_bits);
      Values values = t_scratch[scratch_index(min(part, part_count - 1), nearest, sizes)];
      results[0] = combine(results[0], part < part_count ? values : Values(START));
    }
  }

  combine_workers(results);
  if (worker == 0 && inside(index, sizes)) {
    store(index, sizes, results[0]);
  }
}
#else
Values load_values(uvec4 index);

// Padding lanes, and texels past the edge, count as START.
Values load(uvec4 index) {
  Values values = load_values(index);
  if (PACKED_DIM == FOLDS) {
    values = mix(Values(START), values, real_lanes(PACKING, index, sizes));
  }
  return inside(index, sizes) ? values : Values(START);
}

Value fold(Values v) {
  return combine(combine(v.x, v.y), combine(v.z, v.w));
}

// Gathers the output's texels from the lanes of the results. Where the packed dim stays, each result is one.
void store_results(uvec4 first, Values results[OUTPUTS]) {
  uvec4 out_sizes = reorder(sizes, out_dims, 1);
  [[unroll]] for (uint lane = 0; lane < (PACKED_DIM == MOVES ? 4 : PACKED_DIM == STAYS ? OUTPUTS : 1); lane++) {
    Values texel = results[PACKED_DIM == STAYS ? lane : 0];
    [[unroll]] for (uint i = 0; i < (PACKED_DIM == STAYS ? 0 : OUTPUTS); i++) {
      texel[i] = PACKED_DIM == FOLDS ? fold(results[i]) : results[i][lane];
    }
    uvec4 index = reorder(PACKED_DIM == STAYS ? item_index(first, lane) : first + lane * PACKING, out_dims, 0);
    if (inside(index, out_sizes)) {
      store(index, out_sizes, texel);
    }
  }
}

void main() {
  Values results[OUTPUTS];
  [[unroll]] for (uint i = 0; i < OUTPUTS; i++) {
    results[i] = Values(START);
  }

  // Along a kept dim the stride is the brick's size, and the loop runs once.
  uvec4 first = first_index();
  uvec4 end = min((brick_index() + 1) * brick_size, sizes);
  for (uint n = first.w; n < end.w; n += stride.w) {
    for (uint c = first.z; c < end.z; c += stride.z) {
      for (uint h = first.y; h < end.y; h += stride.y) {
        for (uint w = first.x; w < end.x; w += stride.x) {
          [[unroll]] for (uint item = 0; item < ITEMS; item++) {
            results[item % OUTPUTS] = combine(results[item % OUTPUTS], load(item_index(uvec4(w, h, c, n), item)));
          }
        }
      }
    }
  }

  combine_workers(results);
  if ((gl_LocalInvocationIndex & worker_mask) == 0) {
    store_results(first, results);
  }
}
#endif
