/* Calls each family's plan with sound calls, and with mutations of them from slight to absurd, and checks what every
 * plan promises. It knows the families from their table alone.
 * Usage: fuzz_planner SEED ROUNDS CALLS_FILE. Prints how often each family gave each status code. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "vkgen_plan.h"

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define ONE_OF(array) (array)[below(COUNT(array))]
#define EXPECT(condition) ((condition) ? (void)0 : fail(#condition))

static uint64_t state, round_number;
static const char *family_name;
static uint32_t wildness; /* in a thousand, the chance that any one value is extreme */

static void fail(const char *condition) {
  fprintf(stderr, "round %llu, %s: %s does not hold\n", (unsigned long long)round_number, family_name, condition);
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

static double scale(double sound) {
  const double extremes[] = {0.5, -1e300, 4e9, -2147483649.0, INFINITY, NAN};
  return below(1000) < wildness ? ONE_OF(extremes) : below(4) ? sound : (double)below(3);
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

static vkgen_device any_device(void) {
  vkgen_device device = vkgen_minimal_device();
  if (below(4)) {
    device.features.api_version = 1u << 22 | 3u << 12;
    device.features.subgroup_operations = below(2) ? 0xFF : 1;
    for (int feature = 0; feature < VKGEN_FEATURE_COUNT; feature++) device.features.features[feature] = true;
    device.max_image_dimension_3d = 16384;
    device.max_storage_buffer_range = UINT32_MAX;
    device.max_compute_shared_memory_size = 49152;
    device.max_push_constants_size = 256;
    device.max_per_stage_descriptor_storage_buffers = device.max_per_stage_descriptor_storage_images = 32;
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

/* ---- Calls ---- */

typedef struct stored_call {
  uint32_t family;
  uint32_t choices[VKGEN_MAX_CHOICES];
  uint32_t is_given[VKGEN_TOTAL_OPERANDS];
  vkgen_tensor tensors[VKGEN_TOTAL_OPERANDS];
  int64_t args[128];
} stored_call;

static bool read_call(FILE *file, stored_call *call) {
  memset(call, 0, sizeof *call);
  if (fread(&call->family, sizeof call->family, 1, file) != 1) return false;
  const vkgen_family *family = vkgen_family_at(call->family);
  EXPECT(fread(call->choices, sizeof call->choices, 1, file) == 1);
  for (uint32_t i = 0; i < family->tensor_count; i++) {
    const vkgen_operand operand = family->tensors[i].operand;
    EXPECT(fread(&call->is_given[operand], sizeof(uint32_t), 1, file) == 1);
    EXPECT(!call->is_given[operand] || fread(&call->tensors[operand], sizeof(vkgen_tensor), 1, file) == 1);
  }
  EXPECT(family->args_size <= sizeof call->args && fread(call->args, 1, family->args_size, file) == family->args_size);
  return true;
}

static void mutate_argument(const vkgen_argument_info *info, char *args) {
  if (info->count_offset >= 0) {
    uint32_t *count = (uint32_t *)(args + info->count_offset);
    *count = (uint32_t)wild(*count);
  }
  for (uint32_t i = 0; i < info->length; i++) {
    void *first = args + info->offset;
    switch (info->type) {
      case VKGEN_ARGUMENT_REAL: ((double *)first)[i] = scale(((double *)first)[i]); break;
      case VKGEN_ARGUMENT_BOOL: ((bool *)first)[i] ^= below(8) == 0; break;
      case VKGEN_ARGUMENT_INT: ((int32_t *)first)[i] = (int32_t)wild(((int32_t *)first)[i]); break;
      case VKGEN_ARGUMENT_SIZE: ((int64_t *)first)[i] = wild(((int64_t *)first)[i]); break;
    }
  }
}

/* Equal sizes change together, which keeps most calls sound however large they grow. */
static void stretch(stored_call *call, const vkgen_tensor *model) {
  const int64_t old = model->rank ? model->sizes[below(model->rank)] : -1, new = side();
  for (uint32_t operand = 0; operand < VKGEN_TOTAL_OPERANDS; operand++) {
    for (uint32_t dim = 0; dim < VKGEN_MAX_RANK; dim++) {
      int64_t *size = &call->tensors[operand].sizes[dim];
      *size = *size == old ? new : *size;
    }
  }
}

static vkgen_any_call mutate(stored_call *call, const vkgen_family *family) {
  const uint32_t stretches = below(4);
  for (uint32_t i = 0; i < stretches; i++) stretch(call, &call->tensors[family->tensors[0].operand]);
  for (uint32_t i = 0; i < family->argument_count; i++) mutate_argument(&family->arguments[i], (char *)call->args);
  const vkgen_dtype other_dtype = (vkgen_dtype)below(VKGEN_DTYPE_COUNT);
  const bool changes_dtypes = below(16) == 0;

  vkgen_any_call any;
  memset(&any, 0, sizeof any);
  any.args = call->args;
  for (uint32_t i = 0; i < family->choice_count; i++) any.choices[i] = (uint32_t)wild(call->choices[i]);
  for (uint32_t i = 0; i < family->tensor_count; i++) {
    const vkgen_operand operand = family->tensors[i].operand;
    vkgen_tensor *tensor = &call->tensors[operand];
    tensor->dtype = changes_dtypes ? other_dtype : tensor->dtype;
    *tensor = stretches || wildness ? laid_out_anew(*tensor) : *tensor;
    any.tensors[operand] = call->is_given[operand] && below(1000) >= wildness / 4 ? tensor : NULL;
  }

  vkgen_tensor shapes[VKGEN_TOTAL_OPERANDS];
  const vkgen_status shaped = family->shape(&any, shapes);
  EXPECT(shaped.message);
  for (uint32_t i = 0, result = 0; stretches && shaped.code == VKGEN_OK && i < family->tensor_count; i++) {
    vkgen_tensor *tensor = &call->tensors[family->tensors[i].operand];
    if (family->tensors[i].is_output && !family->tensors[i].is_updated) {
      tensor->rank = shapes[result].rank;
      memcpy(tensor->sizes, shapes[result++].sizes, tensor->rank * sizeof tensor->sizes[0]);
      *tensor = laid_out_anew(*tensor);
    }
  }
  return any;
}

/* ---- What a plan promises ---- */

static void check_dispatch(const vkgen_device *device, const vkgen_any_call *call, const vkgen_plan *plan,
                           const vkgen_dispatch *dispatch) {
  const vkgen_interface *layout = dispatch->variant->layout;
  EXPECT(dispatch->push_size == layout->push_size);
  EXPECT(!device || dispatch->push_size <= device->max_push_constants_size);
  EXPECT(dispatch->spec_count <= VKGEN_MAX_SPEC_CONSTANTS && layout->binding_count <= VKGEN_MAX_BINDINGS);
  for (uint32_t i = 0; i < layout->binding_count; i++) {
    EXPECT(dispatch->operands[i] == VKGEN_OPERAND_SCRATCH ? plan->scratch_size > 0 : !!call->tensors[dispatch->operands[i]]);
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

static vkgen_status_code fuzz(stored_call call) {
  static const uint32_t wildnesses[] = {0, 0, 5, 20, 100};
  const vkgen_family *family = vkgen_family_at(call.family);
  family_name = family->name;
  wildness = ONE_OF(wildnesses);
  const vkgen_device some_device = any_device(), *device = below(8) ? &some_device : NULL;
  const vkgen_any_call any = mutate(&call, family);

  vkgen_plan plan;
  memset(&plan, 0xA5, sizeof plan);
  const vkgen_status status = family->plan(device, &any, &plan);
  EXPECT(family->plan(device, &any, NULL).code == status.code);
  EXPECT(status.code <= VKGEN_ERROR_LIMIT && status.message && status.message[0]);
  for (uint32_t operand = 0; status.code == VKGEN_OK && operand < VKGEN_TOTAL_OPERANDS; operand++) {
    EXPECT(!any.tensors[operand] || vkgen_tensor_allocation(device, any.tensors[operand], NULL).code == VKGEN_OK);
  }
  EXPECT(plan.dispatch_count <= (status.code == VKGEN_OK ? VKGEN_MAX_DISPATCHES : 0));
  for (uint32_t i = 0; i < plan.dispatch_count; i++) check_dispatch(device, &any, &plan, &plan.dispatches[i]);
  return status.code;
}

int main(int argc, char **argv) {
  FILE *file = argc == 4 ? fopen(argv[3], "rb") : NULL;
  if (!file) return EXIT_FAILURE;
  state = strtoull(argv[1], NULL, 10);
  const uint64_t rounds = strtoull(argv[2], NULL, 10);

  /* A family's calls follow each other in the file, and each family gets the same number of rounds. */
  static stored_call calls[512];
  stored_call next;
  for (bool has_next = read_call(file, &next); has_next;) {
    size_t count = 0;
    for (calls[0] = next; has_next && next.family == calls[0].family; has_next = read_call(file, &next)) {
      EXPECT(count < COUNT(calls));
      calls[count++] = next;
    }
    unsigned long seen[VKGEN_ERROR_LIMIT + 1] = {0};
    for (round_number = 0; round_number < rounds; round_number++) seen[fuzz(calls[below(count)])]++;
    printf("%s %lu %lu %lu %lu %lu\n", family_name, seen[0], seen[1], seen[2], seen[3], seen[4]);
  }
  return fclose(file);
}
