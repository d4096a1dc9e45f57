inputs: [x, s, b, y]
formula: relu(x * s + b + y)
axes: {dtype: [f16]}
bench:
  - {x: [64, 64, 128, 128], s: [64, 1, 1], b: [64, 1, 1], y: [64, 64, 128, 128]}
