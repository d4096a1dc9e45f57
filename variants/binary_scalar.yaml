doc: op(a, b) for a number b. rsub and rdiv take them in the other order.
inputs: [a]
scalars: {b: 1}
axes:
  op:
    add: {formula: a + b}
    sub: {formula: a - b}
    rsub: {formula: b - a}
    mul: {formula: a * b}
    div: {formula: a / b}
    rdiv: {formula: b / a}
    pow: {formula: a ** b}
  dtype: [f32, f16, bf16, i32]
exclude:
  - {op: [div, rdiv], dtype: i32} # true division gives floats
