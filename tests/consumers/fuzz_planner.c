/* Calls the planner with seeded arguments, from sound to absurd, and checks what every plan promises.
 * Usage: fuzz_planner SEED ROUNDS. Prints how often each op gave each status code. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "vkgen_plan.h"

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define ONE_OF(array) (array)[below(COUNT(array))]
#define EXPECT(condition) ((condition) ? (void)0 : fail(#condition))

static uint64_t state, round_number;
static const char *op_name;
static uint32_t wildness; /* in a thousand, the chance that any one value is extreme */

static void fail(const char *condition) {
  fprintf(stderr, "round %llu, %s: %s does not hold\n", (unsigned long long)round_number, op_name, condition);
  exit(EXIT_FAILURE);
}

/* ---- Arguments ---- */

static uint32_t below(uint64_t limit) {
  state = state * 6364136223846793005u + 1442695040888963407u;
  return (uint32_t)((state >> 32) % limit);
}

static int64_t wild(int64_t sound) {
  static const int64_t extremes[] = {0, -1, -2, 7, 255, 65536, INT32_MAX, INT32_MIN, (int64_t)1 << 31, UINT32_MAX,
                                     (int64_t)1 << 32, (int64_t)1 << 62, INT64_MAX, INT64_MAX - 2, INT64_MIN};
  return below(1000) < wildness ? ONE_OF(extremes) : sound;
}

static int64_t side(void) {
  static const int64_t sides[] = {1, 1, 1, 2, 2, 3, 3, 4, 5, 7, 8, 16, 33, 64, 255, 1000, 70000, 1 << 20, 1 << 28};
  return wild(ONE_OF(sides));
}

static double scale(void) {
  const double extremes[] = {0.5, -1e300, 4e9, -2147483649.0, INFINITY, NAN};
  return below(1000) < wildness ? ONE_OF(extremes) : (double)below(3);
}

static vkgen_tensor laid_out_anew(vkgen_tensor like) {
  vkgen_tensor tensor = vkgen_dense_tensor((vkgen_dtype)wild(like.dtype), (vkgen_storage)wild(like.storage),
                                           (vkgen_packing)wild(like.packing), like.rank, like.sizes);
  const bool reversed = below(8) == 0 && tensor.rank >= 1 && tensor.rank <= VKGEN_MAX_RANK;
  if (reversed && tensor.strides[0] > 0 && tensor.strides[0] < INT32_MAX && tensor.sizes[0] > 0 &&
      tensor.sizes[0] < INT32_MAX) {
    tensor.offset = tensor.strides[0] * (tensor.sizes[0] - 1);
    tensor.strides[0] = -tensor.strides[0];
  }
  for (int dim = 0; dim < VKGEN_MAX_RANK; dim++) {
    tensor.sizes[dim] = wild(tensor.sizes[dim]);
    tensor.strides[dim] = wild(tensor.strides[dim]);
  }
  tensor.offset = wild(below(4) ? tensor.offset : tensor.offset + below(9));
  tensor.rank = (uint32_t)wild(tensor.rank);
  return tensor;
}

static vkgen_tensor any_tensor(void) {
  static const vkgen_dtype dtypes[] = {VKGEN_DTYPE_F32, VKGEN_DTYPE_F32, VKGEN_DTYPE_F16, VKGEN_DTYPE_BF16,
                                       VKGEN_DTYPE_I32, VKGEN_DTYPE_F64, VKGEN_DTYPE_U8};
  vkgen_tensor like;
  like.dtype = ONE_OF(dtypes);
  like.storage = below(2) ? VKGEN_STORAGE_BUFFER : VKGEN_STORAGE_TEXTURE3D;
  like.packing = (vkgen_packing)below(3);
  like.rank = below(like.storage == VKGEN_STORAGE_BUFFER ? VKGEN_MAX_RANK + 1 : VKGEN_MAX_TEXTURE_RANK + 1);
  for (int dim = 0; dim < VKGEN_MAX_RANK; dim++) like.sizes[dim] = side();
  return laid_out_anew(like);
}

static void shuffle(int32_t *dims, uint32_t rank) {
  for (uint32_t i = 0; i < VKGEN_MAX_RANK; i++) {
    const uint32_t other = i < rank ? below(i + 1) : i;
    dims[i] = (int32_t)i;
    const int32_t moved = dims[other];
    dims[other] = dims[i];
    dims[i] = moved;
  }
  for (uint32_t i = 0; i < VKGEN_MAX_RANK; i++) dims[i] = (int32_t)wild(dims[i] - (below(4) ? 0 : (int64_t)rank));
}

static vkgen_device any_device(void) {
  vkgen_device device = vkgen_minimal_device();
  if (below(4)) {
    device.features.api_version = 1u << 22 | 3u << 12;
    device.features.subgroup_operations = below(2) ? 0xFF : 1;
    for (int feature = 0; feature < VKGEN_FEATURE_COUNT; feature++) device.features.features[feature] = true;
    device.max_image_dimension_3d = 16384;
    device.max_storage_buffer_range = UINT32_MAX;
    device.max_compute_shared_memory_size = 49152;
    device.max_compute_work_group_count[0] = below(2) ? INT32_MAX : 65535;
    device.max_compute_work_group_invocations = 128 + 64 * below(15);
    device.max_compute_work_group_size[0] = device.max_compute_work_group_size[1] = below(2) ? 1024 : 128;
  }
  uint32_t *const limits[] = {&device.max_image_dimension_3d, &device.max_storage_buffer_range,
                              &device.max_compute_shared_memory_size, &device.max_compute_work_group_invocations,
                              &device.max_compute_work_group_count[below(3)],
                              &device.max_compute_work_group_size[below(3)]};
  for (size_t i = 0; i < COUNT(limits); i++) *limits[i] = (uint32_t)wild(*limits[i]);
  return device;
}

/* ---- Ops ---- */

static vkgen_status plan_binary(const vkgen_device *device, vkgen_tensor a, vkgen_plan *plan) {
  vkgen_tensor b = a, out = a;
  for (int dim = 0; dim < VKGEN_MAX_RANK; dim++) b.sizes[dim] = below(3) ? b.sizes[dim] : 1;
  b = laid_out_anew(b);
  EXPECT(vkgen_binary_shape(&a, &b, &out).message);
  out = laid_out_anew(out);
  return vkgen_plan_binary(device, (vkgen_binary_op)wild(below(VKGEN_BINARY_OP_COUNT)), &a, &b, scale(), &out, plan);
}

static vkgen_status plan_unary(const vkgen_device *device, vkgen_tensor a, vkgen_plan *plan) {
  const vkgen_tensor out = laid_out_anew(a);
  return vkgen_plan_unary(device, (vkgen_unary_op)wild(below(VKGEN_UNARY_OP_COUNT)), &a, &out, plan);
}

static vkgen_status plan_reduce(const vkgen_device *device, vkgen_tensor a, vkgen_plan *plan) {
  vkgen_reduce_args args = vkgen_reduce_default_args();
  args.dim_count = (uint32_t)wild(below((uint64_t)a.rank + 1));
  shuffle(args.dims, a.rank);
  args.keepdim = below(2);
  args.order_count = (uint32_t)wild(below(3) ? 0 : a.rank - (args.keepdim ? 0 : args.dim_count));
  shuffle(args.order, args.order_count);
  args.alpha = scale();
  args.beta = scale();
  vkgen_tensor out = a;
  EXPECT(vkgen_reduce_shape(&a, &args, &out).message);
  out = laid_out_anew(out);
  const vkgen_tensor other = laid_out_anew(out), *const addends[] = {&out, &out, &other, NULL};
  const vkgen_reduce_op op = (vkgen_reduce_op)wild(below(VKGEN_REDUCE_OP_COUNT));
  return vkgen_plan_reduce(device, op, &a, &args, ONE_OF(addends), &out, plan);
}

static vkgen_status plan_permute(const vkgen_device *device, vkgen_tensor a, vkgen_plan *plan) {
  int32_t dims[VKGEN_MAX_RANK];
  shuffle(dims, a.rank);
  vkgen_tensor out = a;
  out.packing = (vkgen_packing)below(3);
  EXPECT(vkgen_permute_shape(&a, dims, &out).message);
  out = laid_out_anew(out);
  return vkgen_plan_permute(device, &a, dims, &out, plan);
}

static vkgen_status plan_copy(const vkgen_device *device, vkgen_tensor a, vkgen_plan *plan) {
  int64_t from[VKGEN_MAX_RANK], to[VKGEN_MAX_RANK], extent[VKGEN_MAX_RANK];
  for (int dim = 0; dim < VKGEN_MAX_RANK; dim++) {
    const int64_t spare = a.sizes[dim] > 3 ? below(4) : 0;
    extent[dim] = wild(a.sizes[dim] - spare);
    from[dim] = wild(below((uint64_t)spare + 1));
    to[dim] = wild(below((uint64_t)spare + 1));
  }
  const vkgen_tensor out = laid_out_anew(a);
  return vkgen_plan_copy(device, &a, from, to, extent, &out, plan);
}

static vkgen_status plan_copy_offset(const vkgen_device *device, vkgen_tensor a, vkgen_plan *plan) {
  vkgen_copy_offset_args args;
  for (int i = 0; i < 4; i++) {
    if (i < 3) args.range[i] = (int32_t)wild(1 + below(4) / 3);
    args.src_offset[i] = (int32_t)wild(i < 3 ? below(4) / 3 : below(3));
    args.dst_offset[i] = (int32_t)wild(i < 3 ? below(4) / 3 : below(3));
  }
  args.calc_out_pos_using_src_chnl = below(2);
  args.calc_in_pos_using_dst_chnl = below(2);
  const vkgen_tensor out = laid_out_anew(a);
  return vkgen_plan_copy_offset(device, &a, &args, &out, plan);
}

static vkgen_status plan_convert(const vkgen_device *device, vkgen_tensor a, vkgen_plan *plan) {
  vkgen_tensor out = a;
  out.dtype = below(2) ? a.dtype : VKGEN_DTYPE_F32;
  out.storage = below(3) ? VKGEN_STORAGE_BUFFER : VKGEN_STORAGE_TEXTURE3D;
  out.packing = (vkgen_packing)below(3);
  out = laid_out_anew(out);
  return vkgen_plan_convert(device, &a, &out, plan);
}

/* ---- What a plan promises ---- */

static void check_dispatch(const vkgen_device *device, const vkgen_plan *plan, const vkgen_dispatch *dispatch) {
  const vkgen_interface *layout = dispatch->variant->layout;
  EXPECT(dispatch->push_size == layout->push_size && dispatch->push_size <= 128);
  EXPECT(dispatch->spec_count <= VKGEN_MAX_SPEC_CONSTANTS && layout->binding_count <= VKGEN_MAX_BINDINGS);
  for (uint32_t i = 0; i < layout->binding_count; i++) {
    EXPECT(dispatch->operands[i] < VKGEN_OPERAND_SCRATCH || plan->scratch_size > 0);
  }
  uint64_t threads = 1;
  for (int axis = 0; axis < 3; axis++) {
    uint32_t size = layout->local_size[axis];
    for (uint32_t i = 0; i < dispatch->spec_count; i++) {
      if ((int32_t)dispatch->spec_ids[i] == layout->local_size_ids[axis]) size = dispatch->spec_values[i];
    }
    threads *= size;
    EXPECT(size >= 1 && dispatch->groups[axis] >= 1);
    EXPECT(!device || size == 1 || size <= device->max_compute_work_group_size[axis]);
    EXPECT(!device || dispatch->groups[axis] <= device->max_compute_work_group_count[axis]);
  }
  EXPECT(!device || threads <= device->max_compute_work_group_invocations);
  EXPECT(!device || plan->scratch_size <= device->max_storage_buffer_range);
  EXPECT(!device || vkgen_variant_supported(dispatch->variant, &device->features));
}

int main(int argc, char **argv) {
  static const struct {
    const char *name;
    vkgen_status (*plan)(const vkgen_device *, vkgen_tensor, vkgen_plan *);
  } ops[] = {{"binary", plan_binary},   {"unary", plan_unary}, {"reduce", plan_reduce},
             {"permute", plan_permute}, {"copy", plan_copy},   {"copy_offset", plan_copy_offset},
             {"convert", plan_convert}};
  static const uint32_t wildnesses[] = {0, 0, 5, 20, 100};
  unsigned long seen[COUNT(ops)][VKGEN_ERROR_LIMIT + 1] = {{0}};
  if (argc != 3) return EXIT_FAILURE;
  state = strtoull(argv[1], NULL, 10);

  for (const uint64_t rounds = strtoull(argv[2], NULL, 10); round_number < rounds; round_number++) {
    const size_t op = round_number % COUNT(ops);
    op_name = ops[op].name;
    wildness = ONE_OF(wildnesses);
    const vkgen_device some_device = any_device(), *device = below(8) ? &some_device : NULL;
    const vkgen_tensor a = any_tensor();
    vkgen_allocation allocation;
    const vkgen_status allocated = vkgen_tensor_allocation(device, &a, &allocation);

    vkgen_plan plan;
    memset(&plan, 0xA5, sizeof plan);
    const uint64_t before = state;
    const vkgen_status status = ops[op].plan(device, a, &plan);
    state = before;
    EXPECT(ops[op].plan(device, a, NULL).code == status.code);
    EXPECT(status.code <= VKGEN_ERROR_LIMIT && status.message && (status.code == VKGEN_OK || status.message[0]));
    EXPECT(status.code != VKGEN_OK || allocated.code == VKGEN_OK);
    EXPECT(plan.dispatch_count <= (status.code == VKGEN_OK ? VKGEN_MAX_DISPATCHES : 0));
    for (uint32_t i = 0; i < plan.dispatch_count; i++) check_dispatch(device, &plan, &plan.dispatches[i]);
    seen[op][status.code]++;
  }
  for (size_t op = 0; op < COUNT(ops); op++) {
    printf("%s", ops[op].name);
    for (int code = VKGEN_OK; code <= VKGEN_ERROR_LIMIT; code++) printf(" %lu", seen[op][code]);
    printf("\n");
  }
  return EXIT_SUCCESS;
}
