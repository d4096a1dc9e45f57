/* Times lookups and planning in out/c/. c_tables.py builds and runs it. Prints a name and nanoseconds a line. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "vkgen_plan.h"

enum { INPUTS = 1024, ROUNDS = 9 }; /* inputs vary, so that branches are not learned by heart */

typedef struct Input {
  vkgen_binary_key binary_key;
  vkgen_reduce_key reduce_key;
  const char *name;
  vkgen_tensor a, bias, reduced, permuted;
  vkgen_reduce_args args;
} Input;

static const int32_t to_nhwc[] = {0, 2, 3, 1};
static const int64_t origin[] = {0, 0, 0, 0};
static Input inputs[INPUTS];
static vkgen_device device;
static vkgen_plan plan;

static bool nothing(const Input *in) { return in != NULL; }
static bool find_binary(const Input *in) { return vkgen_binary_find(in->binary_key); }
static bool find_reduce(const Input *in) { return vkgen_reduce_find(in->reduce_key); }
static bool find_name(const Input *in) { return vkgen_find(in->name); }
static bool plan_unary(const Input *in) {
  return !vkgen_plan_unary(&device, VKGEN_UNARY_OP_GELU, &in->a, &in->a, &plan).code;
}
static bool plan_binary(const Input *in) {
  return !vkgen_plan_binary(&device, VKGEN_BINARY_OP_ADD, &in->a, &in->bias, 1, &in->a, &plan).code;
}
static bool plan_reduce(const Input *in) {
  return !vkgen_plan_reduce(&device, VKGEN_REDUCE_OP_SUM, &in->a, &in->args, NULL, &in->reduced, &plan).code;
}
static bool plan_rms_norm(const Input *in) {
  const vkgen_rms_norm_args args = vkgen_rms_norm_default_args();
  return !vkgen_plan_rms_norm(&device, &in->a, &in->bias, &args, &in->a, &plan).code;
}
static bool plan_permute(const Input *in) {
  return !vkgen_plan_permute(&device, &in->a, to_nhwc, &in->permuted, &plan).code;
}
static bool plan_copy(const Input *in) {
  return !vkgen_plan_copy(&device, &in->reduced, origin, origin, in->reduced.sizes, &in->a, &plan).code;
}

static vkgen_tensor dense(vkgen_tensor like) {
  return vkgen_dense_tensor(like.dtype, like.storage, like.packing, like.rank, like.sizes);
}

static void draw_inputs(vkgen_storage storage) {
  for (Input *in = inputs; in < inputs + INPUTS; in++) {
    const int64_t sizes[] = {1 + rand() % 8, 1 + rand() % 128, 1 + rand() % 224, 1 + rand() % 224};
    const int64_t per_channel[] = {sizes[1], 1, 1};
    const vkgen_dtype dtype = (vkgen_dtype)(rand() % 3);
    const vkgen_packing packing = (vkgen_packing)(rand() % 3);
    in->a = in->reduced = in->permuted = vkgen_dense_tensor(dtype, storage, packing, 4, sizes);
    in->bias = vkgen_dense_tensor(dtype, storage, packing, 3, per_channel);
    in->args = vkgen_reduce_default_args();
    in->args.dims[in->args.dim_count++] = rand() % 4;
    in->args.keepdim = true;
    vkgen_reduce_shape(&in->a, &in->args, &in->reduced);
    vkgen_permute_shape(&in->a, to_nhwc, &in->permuted);
    in->reduced = dense(in->reduced);
    in->permuted = dense(in->permuted);

    in->name = vkgen_variant_at((size_t)rand() % vkgen_variant_count())->name;
    in->binary_key = vkgen_binary_default_key();
    in->binary_key.op = (vkgen_binary_op)(rand() % VKGEN_BINARY_OP_COUNT);
    in->reduce_key = vkgen_reduce_default_key();
    in->reduce_key.op = (vkgen_reduce_op)(rand() % VKGEN_REDUCE_OP_COUNT);
    in->binary_key.dtype = in->reduce_key.dtype = in->reduce_key.out_dtype = dtype;
    in->binary_key.packing = in->reduce_key.packing = packing;
    in->binary_key.storage = in->reduce_key.storage = rand() % 2 ? VKGEN_STORAGE_BUFFER : VKGEN_STORAGE_TEXTURE3D;
  }
}

/* The best round, in processor time. Every call must succeed, since refusing is quicker than planning. */
static void report(const char *what, const char *detail, bool (*volatile call)(const Input *), int passes) {
  double best = 1e30;
  for (int round = 0; round < ROUNDS; round++) {
    const clock_t start = clock();
    for (int i = 0; i < passes * INPUTS; i++) {
      if (!call(&inputs[i % INPUTS])) {
        fprintf(stderr, "%s%s failed on input %d\n", what, detail, i % INPUTS);
        exit(EXIT_FAILURE);
      }
    }
    const double each = 1e9 * (double)(clock() - start) / CLOCKS_PER_SEC / passes / INPUTS;
    if (each < best) best = each;
  }
  printf("%s%s\t%.1f\n", what, detail, best);
}

int main(void) {
  device = vkgen_minimal_device();
  device.features.api_version = 1u << 22 | 3u << 12;
  device.features.subgroup_operations = 0xFF;
  for (int feature = 0; feature < VKGEN_FEATURE_COUNT; feature++) device.features.features[feature] = true;
  device.max_image_dimension_3d = 16384;
  device.max_storage_buffer_range = UINT32_MAX;
  device.max_compute_work_group_invocations = 1024;
  device.max_compute_work_group_size[0] = device.max_compute_work_group_size[1] = 1024;

  draw_inputs(VKGEN_STORAGE_BUFFER);
  report("an empty call", "", nothing, 2000);
  report("lookup by key", ", binary", find_binary, 2000);
  report("lookup by key", ", reduce", find_reduce, 2000);
  report("lookup by name", "", find_name, 100);
  for (int textures = 0; textures < 2; textures++) {
    const char *storage = textures ? ", textures" : ", buffers";
    draw_inputs(textures ? VKGEN_STORAGE_TEXTURE3D : VKGEN_STORAGE_BUFFER);
    report("plan unary", storage, plan_unary, 20);
    report("plan binary", storage, plan_binary, 20);
    report("plan reduce", storage, plan_reduce, 20);
    report("plan rms_norm", storage, plan_rms_norm, 20);
    report("plan permute", storage, plan_permute, 20);
    report("plan copy", storage, plan_copy, 20);
  }
  return EXIT_SUCCESS;
}
