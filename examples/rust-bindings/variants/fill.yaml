template: fill.comp.j2
axes:
  dtype: [f32, i32]
