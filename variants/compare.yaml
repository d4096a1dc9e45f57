doc: op(a, b), as bools.
inputs: [a, b]
outputs: {out: bool}
axes:
  op:
    eq: {formula: a == b}
    ne: {formula: a != b}
    lt: {formula: a < b}
    le: {formula: a <= b}
    gt: {formula: a > b}
    ge: {formula: a >= b}
  dtype: [f32, f16, bf16, i32]
