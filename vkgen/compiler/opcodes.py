"""The opcodes that mending a module needs, from the SPIR-V specification."""


class Op:
    Line, Capability, TypeInt, TypeFloat, TypeVector = 8, 17, 21, 22, 23
    Constant, ConstantComposite, ConstantNull, ConstantCompositeReplicateEXT = 43, 44, 46, 4461
    Function, Variable, UConvert, SConvert, FConvert, Label = 54, 59, 113, 114, 115, 248
