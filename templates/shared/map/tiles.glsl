// The strategy TILES of map.glsl. A tile's sides are powers of two. A staged input is read in its own order, and then
// goes through shared memory. Narrow elements share a 32-bit cell there, so a workgroup takes LAYERS tiles, side by
// side along y or z.

const uint Z_LAYERS = LAYERS / Y_LAYERS;

shared uint stage[STAGE_CELLS];

bool is_staged(uint operand) {
  return bool(STAGED_INPUTS >> operand & 1u);
}

// Workgroups count across the shorter side first, so that those which share cache lines run at about the same time.
uvec3 group_corner() {
  const uvec2 span = uvec2(TILE_Y * Y_LAYERS, TILE_Z * Z_LAYERS);
  if (span.x == 1) {
    return uvec3(0, 0, group_index() * span.y);
  }
  uvec2 groups = (extent.yz + span - 1) / span;
  uint across = min(groups.x, groups.y);
  uint slow = divide(group_index(), across_magic, ceil_log2(across)), fast = group_index() - slow * across;
  return uvec3(0, span * (groups.x < groups.y ? uvec2(fast, slow) : uvec2(slow, fast)));
}

uvec3 layer_corner(uint item) {
  return item % LAYERS * (Y_LAYERS > 1 ? uvec3(0, TILE_Y, 0) : uvec3(0, 0, TILE_Z));
}

uvec3 in_input_order(uint slot) {
  return uvec3(slot % TILE_X, slot / TILE_X % TILE_Y, slot / (TILE_X * TILE_Y));
}

uvec3 in_output_order(uint slot) {
  return uvec3(slot % TILE_X, slot / (TILE_X * TILE_Z), slot / TILE_X % TILE_Z);
}

// The second terms are constants, so a thread's items share most of their arithmetic.
uvec3 cell_to_read(uint item) {
  return in_input_order(gl_LocalInvocationIndex) + in_input_order(item / LAYERS * gl_WorkGroupSize.x);
}

uvec3 cell_to_write(uint item) {
  return in_output_order(gl_LocalInvocationIndex) + in_output_order(item / LAYERS * gl_WorkGroupSize.x);
}

bool inside(uvec3 index) {
  return all(lessThan(index, extent));
}

// STAGE_CELLS includes padding after each row, which spreads a column over the banks of shared memory.
uint stage_index(uvec3 cell) {
  return cell.z * (STAGE_CELLS / TILE_Z) + cell.y * TILE_X + cell.x;
}

uint element_offset(uint operand, uvec3 index) {
  const uint first_y_dim = uint(TILE_X > 1);
  return origin_of(operand) + walk(operand, index.x, 0, first_y_dim) +
    walk(operand, index.y, first_y_dim, FIRST_Z_DIM) + walk(operand, index.z, FIRST_Z_DIM, RANK);
}

// From the order in which a staged input was read to the order in which the output is written.
// A narrow element comes back with others in its high bits, which nothing reads.
void transpose_tile(uint operand) {
  if (operand != findLSB(STAGED_INPUTS)) {
    barrier();
  }
  [[unroll]] for (uint item = 0; item < ITEMS; item += LAYERS) {
    uint cell = 0;
    [[unroll]] for (uint layer = 0; layer < LAYERS; layer++) {
      cell |= VALUE(item + layer, operand) << (layer * 32 / LAYERS);
    }
    stage[stage_index(cell_to_read(item))] = cell;
  }
  barrier();
  [[unroll]] for (uint item = 0; item < ITEMS; item++) {
    VALUE(item, operand) = stage[stage_index(cell_to_write(item))] >> (item % LAYERS * 32 / LAYERS);
  }
}

// Past the tensor's edge, the nearest element is read.
void load_tiles() {
  uvec3 corner = group_corner();
  [[unroll]] for (uint item = 0; item < ITEMS; item++) {
    uvec3 to_read = cell_to_read(item), to_write = cell_to_write(item), layer = corner + layer_corner(item);
    [[unroll]] for (uint operand = OUTPUTS; operand < OPERANDS; operand++) {
      uvec3 index = min(layer + (is_staged(operand) ? to_read : to_write), extent - 1);
      VALUE(item, operand) = load_element(operand, element_offset(operand, index));
    }
  }
  [[unroll]] for (uint operand = OUTPUTS; operand < TENSORS; operand++) {
    if (is_staged(operand)) {
      transpose_tile(operand);
    }
    [[unroll]] for (uint item = 0; item < ITEMS; item++) {
      VALUE(item, operand) = get_lane(format_of(operand), uvec4(VALUE(item, operand)), 0);
    }
  }
}

uvec3 index_to_write(uvec3 corner, uint item) {
  return corner + layer_corner(item) + cell_to_write(item);
}

void store_elements(uvec3 corner, bool at_edge) {
  [[unroll]] for (uint item = 0; item < ITEMS; item++) {
    uvec3 index = index_to_write(corner, item);
    if (!at_edge || inside(index)) {
      [[unroll]] for (uint operand = 0; operand < OUTPUTS; operand++) {
        store_element(operand, element_offset(operand, index), narrow(format_of(operand), VALUE(item, operand)));
      }
    }
  }
}

// Most threads need no test for each element, and their stores can then share their arithmetic.
void store_tiles() {
  uvec3 corner = group_corner();
  if (inside(index_to_write(corner, ITEMS - 1))) {
    store_elements(corner, false);
  } else if (inside(index_to_write(corner, 0))) {
    store_elements(corner, true);
  }
}
