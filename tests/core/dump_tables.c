// Prints every variant as one line of JSON, with its SPIR-V in hexadecimal.
#include <inttypes.h>
#include <stdio.h>

#include "vkgen.h"

static void print_interface(const vkgen_interface *layout) {
  printf("\"bindings\": [");
  for (uint32_t i = 0; i < layout->binding_count; i++) {
    const vkgen_binding *b = &layout->bindings[i];
    printf("%s[\"%s\", %u, %u, %u, %u, %u, %u]", i ? ", " : "", b->name, b->set, b->binding, b->descriptor_type,
           b->count, b->access, b->format);
  }
  printf("], \"constants\": [");
  for (uint32_t i = 0; i < layout->spec_constant_count; i++) {
    const vkgen_spec_constant *c = &layout->spec_constants[i];
    printf("%s[\"%s\", %u, %u, %" PRIu64 "]", i ? ", " : "", c->name, c->id, c->size, c->default_bits);
  }
  printf("], \"push\": %u, \"shared\": %u, ", layout->push_size, layout->shared_memory_size);
  printf("\"local\": [%u, %u, %u], ", layout->local_size[0], layout->local_size[1], layout->local_size[2]);
  printf("\"ids\": [%d, %d, %d], ", layout->local_size_ids[0], layout->local_size_ids[1], layout->local_size_ids[2]);
}

static void print_requirements(const vkgen_requirements *needs) {
  printf("\"api\": %u, \"subgroups\": %u, \"features\": [", needs->api_version, needs->subgroup_operations);
  for (uint32_t i = 0; i < needs->feature_count; i++) {
    printf("%s\"%s\"", i ? ", " : "", vkgen_feature_name(needs->features[i]));
  }
  printf("], \"extensions\": [");
  for (uint32_t i = 0; i < needs->extension_count; i++) printf("%s\"%s\"", i ? ", " : "", needs->extensions[i].name);
  printf("], ");
}

int main(void) {
  for (size_t index = 0; index < vkgen_variant_count(); index++) {
    const vkgen_variant *variant = vkgen_variant_at(index);
    if (vkgen_find(variant->name) != variant) return 1;
    printf("{\"name\": \"%s\", \"stage\": %u, ", variant->name, variant->stage);
    print_interface(variant->layout);
    print_requirements(variant->needs);
    printf("\"spirv\": \"");
    for (size_t i = 0; i < variant->spirv_size; i++) {
      const unsigned byte = ((const unsigned char *)variant->spirv)[i];
      putchar("0123456789abcdef"[byte >> 4]);
      putchar("0123456789abcdef"[byte & 15]);
    }
    printf("\"}\n");
  }
  return vkgen_variant_at(vkgen_variant_count()) || vkgen_find("no such variant") || vkgen_find(NULL);
}
