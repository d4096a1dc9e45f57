template: activation.comp.j2
axes:
  op:
    leaky_relu: {formula: "x < 0.0 ? slope * x : x"}
    hardsigmoid: {formula: "clamp(slope * x + 0.5, 0.0, 1.0)"}
  dtype: [f32, f16]
grid: ["ceil_div(count, local_size_x)"]
