library: [binary, unary, reduce, permute, copy, convert]
