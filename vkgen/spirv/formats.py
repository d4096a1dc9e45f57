"""Vulkan's numbers for what reflection names."""

DESCRIPTOR_TYPES = {
    "sampler": 0,
    "combined_image_sampler": 1,
    "sampled_image": 2,
    "storage_image": 3,
    "uniform_texel_buffer": 4,
    "storage_texel_buffer": 5,
    "uniform_buffer": 6,
    "storage_buffer": 7,
    "input_attachment": 10,
    "acceleration_structure": 1000150000,
    "sample_weight_image": 1000440000,
    "block_match_image": 1000440001,
    "tensor": 1000460000,
}

SUBGROUP_OPERATIONS = {
    name: 1 << bit
    for bit, name in enumerate(
        ("basic", "vote", "arithmetic", "ballot", "shuffle", "shuffle_relative", "clustered", "quad")
    )
}

# The properties that a module can need of a device, as bits of vkgen's own.
FLOAT_CONTROLS = (
    "DenormPreserve",
    "DenormFlushToZero",
    "SignedZeroInfNanPreserve",
    "RoundingModeRTE",
    "RoundingModeRTZ",
)
FLOAT_PROPERTIES = tuple(f"shader{control}Float{bits}" for control in FLOAT_CONTROLS for bits in (16, 32, 64))
PROPERTIES = {name: 1 << bit for bit, name in enumerate((*FLOAT_PROPERTIES, "quadOperationsInAllStages"))}

# The VkFormat of a vertex attribute with one, two, three and four components of each scalar type.
ATTRIBUTE_FORMATS = {
    "uint16_t": (74, 81, 88, 95),
    "int16_t": (75, 82, 89, 96),
    "float16_t": (76, 83, 90, 97),
    "uint": (98, 101, 104, 107),
    "int": (99, 102, 105, 108),
    "float": (100, 103, 106, 109),
    "uint64_t": (110, 113, 116, 119),
    "int64_t": (111, 114, 117, 120),
    "double": (112, 115, 118, 121),
}

# GLSL's format qualifiers and their VkFormat, in the order of SPIR-V's Image Format, which counts from 1.
# fmt: off
IMAGE_FORMATS = {
    "rgba32f": 109, "rgba16f": 97, "r32f": 100, "rgba8": 37, "rgba8_snorm": 38, "rg32f": 103, "rg16f": 83,
    "r11f_g11f_b10f": 122, "r16f": 76, "rgba16": 91, "rgb10_a2": 64, "rg16": 77, "rg8": 16, "r16": 70, "r8": 9,
    "rgba16_snorm": 92, "rg16_snorm": 78, "rg8_snorm": 17, "r16_snorm": 71, "r8_snorm": 10,
    "rgba32i": 108, "rgba16i": 96, "rgba8i": 42, "r32i": 99, "rg32i": 102, "rg16i": 82, "rg8i": 21, "r16i": 75,
    "r8i": 14, "rgba32ui": 107, "rgba16ui": 95, "rgba8ui": 41, "r32ui": 98, "rgb10_a2ui": 68, "rg32ui": 101,
    "rg16ui": 81, "rg8ui": 20, "r16ui": 74, "r8ui": 13, "r64ui": 110, "r64i": 111,
}
# fmt: on
