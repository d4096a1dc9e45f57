/* Runs this chain in each storage and packing, and checks it on the CPU:
 *
 *   s = x + bias;  y = s * rsqrt(mean(s, last dim));  result = cat([to_nhwc(y), to_nhwc(x)], last dim)
 *
 * With --validate it runs under the Vulkan validation layer. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "gpu.h"

enum { N = 2, C = 5, H = 3, W = 6 };

static Gpu gpu;

/* ---- Ops: each works out its result's shape, allocates it, plans, and records ---- */

static const Tensor *new_tensor(const vkgen_tensor *like) {
  return gpu_tensor(&gpu, vkgen_dense_tensor(like->dtype, like->storage, like->packing, like->rank, like->sizes));
}

static const Tensor *convert(const Tensor *a, const Tensor *out) {
  vkgen_plan plan;
  require(vkgen_plan_convert(&gpu.planner, &a->description, &out->description, &plan));
  gpu_record(&gpu, &plan, a, NULL, out);
  return out;
}

static const Tensor *upload(const Tensor *host, vkgen_storage storage, vkgen_packing packing) {
  vkgen_tensor like = host->description;
  like.storage = storage;
  like.packing = packing;
  return convert(host, new_tensor(&like));
}

static const Tensor *download(const Tensor *a) {
  return convert(a, gpu_host_tensor(&gpu, a->description.rank, a->description.sizes));
}

static const Tensor *binary(vkgen_binary_op op, const Tensor *a, const Tensor *b) {
  vkgen_tensor like = a->description;
  require(vkgen_binary_shape(&a->description, &b->description, &like));
  const Tensor *out = new_tensor(&like);
  vkgen_plan plan;
  require(vkgen_plan_binary(&gpu.planner, op, &a->description, &b->description, 1.0, &out->description, &plan));
  gpu_record(&gpu, &plan, a, b, out);
  return out;
}

static const Tensor *unary(vkgen_unary_op op, const Tensor *a) {
  const Tensor *out = new_tensor(&a->description);
  vkgen_plan plan;
  require(vkgen_plan_unary(&gpu.planner, op, &a->description, &out->description, &plan));
  gpu_record(&gpu, &plan, a, NULL, out);
  return out;
}

static const Tensor *reduce(vkgen_reduce_op op, const Tensor *a, int32_t dim) {
  vkgen_reduce_args args = vkgen_reduce_default_args();
  args.dims[args.dim_count++] = dim;
  args.keepdim = true;
  vkgen_tensor like = a->description;
  require(vkgen_reduce_shape(&a->description, &args, &like));
  const Tensor *out = new_tensor(&like);
  vkgen_plan plan;
  require(vkgen_plan_reduce(&gpu.planner, op, &a->description, &args, NULL, &out->description, &plan));
  gpu_record(&gpu, &plan, a, NULL, out);
  return out;
}

static const Tensor *permute(const Tensor *a, const int32_t *dims) {
  vkgen_tensor like = a->description;
  require(vkgen_permute_shape(&a->description, dims, &like));
  const Tensor *out = new_tensor(&like);
  vkgen_plan plan;
  require(vkgen_plan_permute(&gpu.planner, &a->description, dims, &out->description, &plan));
  gpu_record(&gpu, &plan, a, NULL, out);
  return out;
}

static const Tensor *cat(const Tensor *first, const Tensor *second, uint32_t dim) {
  vkgen_tensor like = first->description;
  like.sizes[dim] += second->description.sizes[dim];
  const Tensor *out = new_tensor(&like);
  const Tensor *parts[] = {first, second};
  int64_t from[VKGEN_MAX_RANK] = {0}, to[VKGEN_MAX_RANK] = {0};
  for (int i = 0; i < 2; i++) {
    const vkgen_tensor *part = &parts[i]->description;
    vkgen_plan plan;
    require(vkgen_plan_copy(&gpu.planner, part, from, to, part->sizes, &out->description, &plan));
    gpu_record(&gpu, &plan, parts[i], NULL, out);
    to[dim] += part->sizes[dim];
  }
  return out;
}

/* ---- The chain, on the device and on the CPU ---- */

static const float *run_on_gpu(const Tensor *host_x, const Tensor *host_bias, vkgen_storage storage,
                               vkgen_packing packing) {
  const int32_t to_nhwc[] = {0, 2, 3, 1};
  const Tensor *x = upload(host_x, storage, packing);
  const Tensor *s = binary(VKGEN_BINARY_OP_ADD, x, upload(host_bias, storage, packing));
  const Tensor *scale = unary(VKGEN_UNARY_OP_RSQRT, reduce(VKGEN_REDUCE_OP_MEAN, s, -1));
  const Tensor *y = binary(VKGEN_BINARY_OP_MUL, s, scale);
  const Tensor *result = download(cat(permute(y, to_nhwc), permute(x, to_nhwc), 3));
  gpu_run(&gpu);
  return result->host;
}

static void run_on_cpu(const float *x, const float *bias, double *result) {
  for (int row = 0; row < N * C * H; row++, x += W) {
    const int n = row / (C * H), c = row / H % C, h = row % H;
    double mean = 0;
    for (int w = 0; w < W; w++) mean += (x[w] + bias[c]) / W;
    for (int w = 0; w < W; w++) {
      double *pixel = &result[((n * H + h) * W + w) * 2 * C];
      pixel[c] = (x[w] + bias[c]) / sqrt(mean);
      pixel[C + c] = x[w];
    }
  }
}

int main(int argc, char **argv) {
  const vkgen_storage storages[] = {VKGEN_STORAGE_BUFFER, VKGEN_STORAGE_TEXTURE3D};
  const vkgen_packing packings[] = {VKGEN_PACKING_WIDTH, VKGEN_PACKING_HEIGHT, VKGEN_PACKING_CHANNELS};
  const char *const storage_names[] = {"buffer", "texture3d"}, *const packing_names[] = {"width", "height", "channels"};

  gpu_open(&gpu, argc > 1 && strcmp(argv[1], "--validate") == 0);
  printf("%s\n", gpu.setup.properties.deviceName);

  const Tensor *x = gpu_host_tensor(&gpu, 4, (int64_t[]){N, C, H, W});
  const Tensor *bias = gpu_host_tensor(&gpu, 3, (int64_t[]){C, 1, 1});
  for (int i = 0; i < N * C * H * W; i++) x->host[i] = (float)(i * 37 % 181) / 16;
  for (int i = 0; i < C; i++) bias->host[i] = (float)(i + 1);
  double expected[N * H * W * 2 * C];
  run_on_cpu(x->host, bias->host, expected);

  int failures = 0;
  for (int storage = 0; storage < 2; storage++) {
    for (int packing = 0; packing < 3; packing++) {
      const float *result = run_on_gpu(x, bias, storages[storage], packings[packing]);
      int wrong = 0;
      for (int i = 0; i < N * H * W * 2 * C; i++) wrong += !(fabs(result[i] - expected[i]) < 1e-5);
      printf("%-9s %-8s  %.4f %.4f %.4f ...  %s\n", storage_names[storage], packing_names[packing], result[0],
             result[1], result[2], wrong ? "WRONG" : "ok");
      failures += wrong != 0;
    }
  }
  gpu_close(&gpu);
  return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}
