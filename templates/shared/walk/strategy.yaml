# From an index to an offset in each of several strided buffers.
plan: [plan.h, plan.c]
