doc: >-
  out = op(a, b), broadcast as in NumPy. add and sub scale b by alpha, which the other ops do not use. For i32 it must
  be a whole number.
inputs: [a, b]
scalars: {alpha: 1}
prototype: [op, a, b, alpha, out]

axes:
  op:
    add: {formula: a + alpha * b}
    sub: {formula: a - alpha * b}
    mul: {formula: a * b}
    div: {formula: a / b}
    pow: {formula: a ** b}
    floor_divide: {formula: a // b}
    minimum: {formula: "minimum(a, b)"}
    maximum: {formula: "maximum(a, b)"}
  dtype: [f32, f16, bf16, i32]
exclude:
  - {op: div, dtype: i32} # true division gives floats

bench:
  - {op: add, dtype: [f32, f16], a: [64, 64, 128, 128]}
  - {op: add, dtype: [f32, f16], a: [64, 64, 128, 128], b: [1, 64, 1, 1]}
