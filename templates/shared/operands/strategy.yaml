# Any number of tensors of any dtypes, broadcast to one shape.
plan: [plan.h, plan.c]
