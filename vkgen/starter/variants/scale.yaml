template: scale.comp.j2
axes: # every combination is a variant
  op:
    double: {expr: "x * 2.0"}
    halve: {expr: "x * 0.5"}
  dtype: [f32, f16]
params: {workgroup: 128}
grid: ["ceil_div(count, local_size_x)"]
