doc: >-
  out = op(a, b), broadcast as in NumPy. add and sub scale b by alpha, which the other ops do not use. For i32 it must
  be a whole number.
inputs: [a, b]
scalars: {alpha: 1}
prototype: [op, a, b, alpha, out]

axes:
  # An op is a `formula`, or an `expr` in GLSL that may call the functions of lib/math.glsl.
  op:
    add: {expr: a + alpha * b}
    sub: {expr: a - alpha * b}
    mul: {expr: a * b}
    div: {expr: "true_divide(a, b)"}
    pow: {expr: "power(a, b)"}
    floor_divide: {expr: "floor_divide(a, b)"}
    minimum: {expr: "minimum(a, b)"}
    maximum: {expr: "maximum(a, b)"}
  dtype: [f32, f16, bf16, i32]
exclude:
  - {op: div, dtype: i32} # true division gives floats

check: binary/check.py
bench:
  - {op: add, dtype: [f32, f16], a: [64, 64, 128, 128]}
  - {op: add, dtype: [f32, f16], a: [64, 64, 128, 128], b: [1, 64, 1, 1]}
