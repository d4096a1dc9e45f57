template: arange.comp
axes:
  dtype: [f32, i32]
defines: {SCALAR: "{{ dtype.scalar }}"}
grid: ["ceil_div(count, local_size_x)"]
