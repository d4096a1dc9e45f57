inputs: [a]
scalars: {slope: 0.25}
template: activation.comp.j2
axes:
  op:
    leaky_relu: {expr: "x < 0.0 ? slope * x : x"}
    hardsigmoid: {expr: "clamp(slope * x + 0.5, 0.0, 1.0)"}
  dtype: [f32, f16]
grid: ["ceil_div(count, local_size_x)"]
fill: {count: out.size}
check: activation.py
