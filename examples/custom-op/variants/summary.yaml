inputs: {x: {shape: [N]}}
outputs:
  total: {shape: [], dtype: f32}
  peak: {shape: [], dtype: f32}
scalars: {gain: 1}
template: summary/summary.comp.j2
axes: {dtype: [f32, f16], step: [parts, final]}
push: {count: uint, parts: uint, gain: float}
plan: summary/plan.c
plan_chooses: [step]
check: summary/check.py
