"""Instructions and built-ins, sorted by how dependence passes through them."""

from vkgen.review.lint import dependence as on
from vkgen.spirv.grammar import BuiltIn, Op, opcodes


def _span(first: int, last: int) -> frozenset[int]:
    return frozenset(range(first, last + 1))


SUBGROUP_IDS = BuiltIn.SubgroupId, BuiltIn.SubgroupLocalInvocationId
SAME_IN_WORKGROUP = (
    BuiltIn.NumWorkgroups,
    BuiltIn.WorkgroupId,
    BuiltIn.SubgroupSize,
    BuiltIn.NumSubgroups,
    BuiltIn.DrawIndex,
    BuiltIn.DeviceIndex,
    BuiltIn.ViewIndex,
)
SPECIALIZED = opcodes("SpecConstant")
INTEGER_DIFFERENCES = _span(Op.IEqual, Op.SLessThanEqual) | {Op.ISub}  # that depend only on their operands' difference
BY_COMPONENT = (
    _span(Op.ConvertFToU, Op.FConvert)
    | _span(Op.SNegate, Op.VectorTimesScalar)
    | _span(Op.IsNan, Op.BitCount)
    | {Op.CopyObject, Op.CopyLogical}
)
# Of GLSL.std.450: Round to InverseSqrt, FMin to Fma, FindILsb to FindUMsb, and NMin to NClamp.
EXTENDED_BY_COMPONENT = _span(1, 32) | _span(37, 50) | _span(73, 75) | _span(79, 81)

# Of a value that all threads share, a vote, a broadcast, a shuffle or a look at a ballot's bits gives such a value.
_OF_THE_SUBGROUP = (
    {Op.GroupNonUniformElect, Op.GroupNonUniformBallot, Op.GroupNonUniformInverseBallot, Op.SubgroupBallotKHR}
    | _span(Op.GroupNonUniformShuffleUp, Op.GroupNonUniformFMul)
    | {Op.GroupNonUniformBitwiseXor, Op.GroupNonUniformLogicalXor}
)
SOURCES = dict.fromkeys(_OF_THE_SUBGROUP, on.SUBGROUP) | dict.fromkeys(
    opcodes("Atomic") - {Op.AtomicLoad, Op.AtomicStore}, on.ATOMIC
)

# Where an instruction has a literal among its ids: a group operation, or the mask of image operands.
_GROUP_OPERATIONS = _span(Op.GroupNonUniformIAdd, Op.GroupNonUniformLogicalXor) | {Op.GroupNonUniformBallotBitCount}
_WITH_A_FURTHER_OPERAND = opcodes("ImageSampleDref", "ImageSampleProjDref", "ImageGather", "ImageDrefGather")
LITERAL_AT = (
    dict.fromkeys(_GROUP_OPERATIONS, 3)
    | dict.fromkeys(_span(Op.ImageSampleImplicitLod, Op.ImageRead), 4)
    | dict.fromkeys(_WITH_A_FURTHER_OPERAND, 5)
)
