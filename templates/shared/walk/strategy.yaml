# From an index to an offset in each of several strided buffers.
uses: vkgen/shared/operands
plan: [plan.h, plan.c]
