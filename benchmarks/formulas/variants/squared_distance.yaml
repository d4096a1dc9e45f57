inputs: [a, b]
formula: sum((a - b) ** 2)
axes: {dtype: [f16]}
bench:
  - {a: [16384, 4096], b: [16384, 4096]}
