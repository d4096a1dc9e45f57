# What the families that are written as formulas have in common.
uses: [vkgen/shared/map, vkgen/shared/rows]
plan: [plan.h, plan.c]
