"""Small shaders that each need something of a device, with the features that the specification asks for."""

from typing import NamedTuple

TYPES = "EXT_shader_explicit_arithmetic_types"
FLOAT_ATOMICS = "EXT_shader_atomic_float EXT_shader_atomic_float2 KHR_memory_scope_semantics"
MATRIX = f"KHR_cooperative_matrix KHR_memory_scope_semantics {TYPES}"
MATRIX_FEATURES = "cooperativeMatrix vulkanMemoryModel vulkanMemoryModelDeviceScope"
RAY_FEATURES = "accelerationStructure bufferDeviceAddress"
SCENE = "layout(binding = 1) uniform accelerationStructureEXT scene;"
QUERY = "rayQueryEXT q; rayQueryInitializeEXT(q, scene, {}, 255, vec3(0), 0., vec3(1), 9.); rayQueryProceedEXT(q);"
TILE = (
    "coopmat<float, gl_Scope{0}, 8, 8, gl_MatrixUseAccumulator> m;"
    " coopMatLoad(m, x, 0, 8, 0); {1} coopMatStore(m, x, 0, 8, 0);"
)
# What each stage must declare. The bodies below read and write `x[]`.
STAGES = {
    "comp": "layout(local_size_x = 8, local_size_y = 2) in;",
    "rgen": "",
    "vert": "float x[2];",
    "frag": "layout(location = 0) out float x[2];",
    "geom": "layout(triangles) in; layout(line_strip, max_vertices = 2) out;",
    "tesc": "layout(vertices = 3) out;",
    "tese": "layout(triangles) in;",
    "task": "",
    "mesh": "layout(triangles, max_vertices = 3, max_primitives = 1) out;",
}


class Needy(NamedTuple):
    features: str
    body: str
    declarations: str = ""
    extensions: str = ""
    stage: str = "comp"
    minor: int = 1  # of its target
    optimize: str = "performance"

    @property
    def glsl(self):
        lines = [f"#extension GL_{name} : require" for name in self.extensions.split()]
        if self.stage in ("comp", "rgen") and "x" in self.body:
            lines.append("layout(binding = 0) buffer X { float x[]; };")
        stage = STAGES[self.stage].replace("line_strip", "points") if "Stream" in self.body else STAGES[self.stage]
        return "\n".join(["#version 460", *lines, stage, self.declarations, f"void main() {{{self.body}}}"])


def _indexing():
    kinds = {
        "UniformBuffer": ("uniform U { float v; } a[3];", "a[{}].v"),
        "StorageBuffer": ("buffer U { float v; } a[3];", "a[{}].v"),
        "SampledImage": ("uniform sampler2D a[3];", "textureLod(a[{}], vec2(0), 0.).x"),
        "StorageImage": ("layout(r32f) uniform image2D a[3];", "imageLoad(a[{}], ivec2(0)).x"),
        "UniformTexelBuffer": ("uniform samplerBuffer a[3];", "texelFetch(a[{}], 0).x"),
        "StorageTexelBuffer": ("layout(r32f) uniform imageBuffer a[3];", "imageLoad(a[{}], 0).x"),
        "InputAttachment": ("layout(input_attachment_index = 0) uniform subpassInput a[3];", "subpassLoad(a[{}]).x"),
    }
    for kind, (declaration, read) in kinds.items():
        dynamic, divergent = (f"shader{kind}Array{how}Indexing" for how in ("Dynamic", "NonUniform"))
        push = "layout(push_constant) uniform P { int i; };"
        rest = f"{push} layout(binding = 1) {declaration}", "EXT_nonuniform_qualifier"
        stage = "frag" if kind == "InputAttachment" else "comp"
        for name, features, index in ("fixed", "", 2), ("dynamic", dynamic, "i"):
            yield f"{name}_{kind}", Needy(features, f"x[0] = {read.format(index)};", *rest, stage)
        body = f"x[0] = {read.format('nonuniformEXT(i)')};"
        yield f"divergent_{kind}", Needy(f"{dynamic} {divergent}", body, *rest, stage)


def _atomics():
    places = {
        "Buffer": ("", "atomic{}(x[0], 1.)"),
        "Shared": ("shared float s;", "atomic{}(s, 1.)"),
        "Image": ("layout(binding = 1, r32f) uniform image2D t;", "imageAtomic{}(t, ivec2(0), 1.)"),
    }
    for place, (declaration, call) in places.items():
        for function, kind in ("Exchange", "Atomics"), ("Add", "AtomicAdd"), ("Max", "AtomicMinMax"):
            feature = f"shader{place}Float32{kind}"
            yield feature, Needy(feature, f"x[1] = {call.format(function)};", declaration, FLOAT_ATOMICS)
    for place, declaration in (
        ("Buffer", "layout(binding = 1) buffer L { int64_t n; };"),
        ("Shared", "shared int64_t n;"),
    ):
        feature, extensions = f"shader{place}Int64Atomics", f"{TYPES} EXT_shader_atomic_int64"
        yield feature, Needy(f"{feature} shaderInt64", "x[0] = float(atomicAdd(n, 1l));", declaration, extensions)


def _narrow_storage():
    for bits in 8, 16:
        body, extension = "x[0] = uint(n);", f"EXT_shader_{bits}bit_storage"
        for feature, block in (
            (f"storageBuffer{bits}BitAccess", "layout(binding = 1) buffer"),
            (f"uniformAndStorageBuffer{bits}BitAccess", "layout(binding = 1) uniform"),
            (f"storagePushConstant{bits}", "layout(push_constant) uniform"),
        ):
            yield feature, Needy(feature, body, f"{block} B {{ uint{bits}_t n; }};", extension, minor=2)
        features = f"workgroupMemoryExplicitLayout workgroupMemoryExplicitLayout{bits}BitAccess shaderInt{bits}"
        shared = f"shared S {{ uint{bits}_t n; }};"
        yield f"shared_{bits}", Needy(features, f"n += n; {body}", shared, f"{TYPES} EXT_shared_memory_block", minor=2)


# fmt: off
ON_LAVAPIPE = {
    **dict(_indexing()), **dict(_atomics()), **dict(_narrow_storage()),
    "plain_vert": Needy("", "gl_Position = vec4(1);", stage="vert"),
    "plain_tesc": Needy("tessellationShader", "", stage="tesc"),
    "plain_tese": Needy("tessellationShader", "gl_Position = vec4(1);", stage="tese"),
    "plain_mesh": Needy("meshShader", "", "", "EXT_mesh_shader", "mesh", 2),
    "task": Needy("meshShader taskShader", "EmitMeshTasksEXT(1, 1, 1);", "", "EXT_mesh_shader", "task", 2),
    "device_scope": Needy("", "atomicAdd(n, 1);", "layout(binding = 1) buffer N { uint n; };"),
    "double": Needy("shaderFloat64", "x[0] = float(sqrt(double(x[1])));"),
    "half": Needy("shaderFloat16", "x[0] = float16_t(x[0]) * float16_t(x[1]);", "", TYPES),
    "atomic_store": Needy("shaderBufferFloat32Atomics", "atomicStore(x[0], 1., gl_ScopeWorkgroup, 0, 0);", "",
                          FLOAT_ATOMICS),
    "image_64": Needy("shaderImageInt64Atomics shaderInt64", "x[0] = float(imageAtomicAdd(t, ivec2(0), 1ul));",
                      "layout(binding = 1, r64ui) uniform u64image2D t;", f"{TYPES} EXT_shader_image_int64"),
    "unsized": Needy("runtimeDescriptorArray shaderStorageBufferArrayDynamicIndexing", "x[0] = a[gl_WorkGroupID.x].v;",
                     "layout(binding = 1) buffer U { float v; } a[];", "EXT_nonuniform_qualifier"),
    "subgroup_clock": Needy("shaderSubgroupClock", "x[0] = clock2x32ARB().x;", "", "ARB_shader_clock"),
    "device_clock": Needy("shaderDeviceClock", "x[0] = clockRealtime2x32EXT().x;", "", "EXT_shader_realtime_clock"),
    "wide_subgroup": Needy("shaderSubgroupExtendedTypes shaderInt64", "x[0] = float(subgroupAllEqual(int64_t(x[1])));",
                           "", f"{TYPES} KHR_shader_subgroup_vote EXT_shader_subgroup_extended_types_int64"),
    "broadcast": Needy("subgroupBroadcastDynamicId", "x[0] = subgroupBroadcast(x[1], gl_WorkGroupID.x);", "",
                       "KHR_shader_subgroup_ballot", minor=2),
    "rotate": Needy("shaderSubgroupRotate", "x[0] = subgroupRotate(x[1], 1);", "", "KHR_shader_subgroup_rotate"),
    "rotate_clusters": Needy("shaderSubgroupRotate shaderSubgroupRotateClustered",
                             "x[0] = subgroupClusteredRotate(x[1], 1, 2);", "", "KHR_shader_subgroup_rotate"),
    "quad_control": Needy("shaderQuadControl shaderMaximalReconvergence", "x[0] = float(subgroupQuadAny(x[1] > 0));",
                          "", "KHR_shader_subgroup_vote EXT_shader_quad_control", minor=2),
    "zeroed": Needy("shaderZeroInitializeWorkgroupMemory", "x[0] = s;", "shared float s = {};", "EXT_null_initializer"),
    "size_id": Needy("maintenance4", "", "layout(local_size_z_id = 0) in;", minor=3),
    "any_offset": Needy("maintenance8 shaderImageGatherExtended",
                        "x[0] = textureLodOffset(t, vec2(0), 0., ivec2(x[1])).x;",
                        "layout(binding = 1) uniform sampler2D t;", "EXT_texture_offset_non_const"),
    "wide_bits": Needy("maintenance9 shaderInt64", "x[0] = float(bitCount(uint64_t(x[1])));", "", TYPES,
                       optimize="none"),
    "scalar": Needy("scalarBlockLayout", "x[0] = v[1].x;", "layout(binding = 1, scalar) buffer V { vec3 v[]; };",
                    "EXT_scalar_block_layout"),
    "std430": Needy("uniformBufferStandardLayout", "x[0] = v[1];",
                    "layout(binding = 1, std430) uniform V { float v[2]; };", "EXT_scalar_block_layout"),
    "shared_scalar": Needy("workgroupMemoryExplicitLayout workgroupMemoryExplicitLayoutScalarBlockLayout",
                           "x[0] = v[1].x;", "layout(scalar) shared S { vec3 v[8]; };",
                           "EXT_scalar_block_layout EXT_shared_memory_block", minor=2),
    "address": Needy("bufferDeviceAddress", "x[0] = p.v;", "layout(buffer_reference) buffer R { float v; };"
                     "layout(push_constant) uniform P { R p; };", "EXT_buffer_reference"),
    "dot": Needy("shaderIntegerDotProduct", "x[0] = dotPacked4x8EXT(uint(x[1]), 7u);", "", "EXT_integer_dot_product"),
    "assume": Needy("shaderExpectAssume", "assumeEXT(x[1] > 0);", "", "EXT_expect_assume"),
    "replicated": Needy("shaderReplicatedComposites", "v = vec4(x[0]);",
                        "#pragma use_replicated_composites\nlayout(binding = 1) buffer V { vec4 v; };"),
    "variable_pointers": Needy("variablePointers variablePointersStorageBuffer", "keep();",
                               "spirv_instruction(capabilities = [4442], id = 0) void keep();", "EXT_spirv_intrinsics"),
    "float_controls": Needy("", "x[0] = x[1] * x[1];", 'spirv_execution_mode(extensions = ["SPV_KHR_float_controls"], '
                            "capabilities = [4466], 4461, 32);", "EXT_spirv_intrinsics"),
    "float_controls_2": Needy("shaderFloatControls2", "keep();", 'spirv_instruction(extensions = '
                              '["SPV_KHR_float_controls2"], capabilities = [6029], id = 0) void keep();',
                              "EXT_spirv_intrinsics"),
    **{f"derivative_{how}": Needy(f"computeDerivativeGroup{how.title()}", "x[0] = dFdx(x[1]);",
                                  f"layout(derivative_group_{how}KHR) in;", "KHR_compute_shader_derivatives")
       for how in ("quads", "linear")},
    "cube_array": Needy("imageCubeArray", "x[0] = textureLod(t, vec4(0), 0.).x;",
                        "layout(binding = 1) uniform samplerCubeArray t;"),
    "multisample": Needy("shaderStorageImageMultisample", "x[0] = imageLoad(t, ivec2(0), 1).x;",
                         "layout(binding = 1, r32f) uniform image2DMS t;"),
    "no_format": Needy("shaderStorageImageReadWithoutFormat shaderStorageImageWriteWithoutFormat",
                       "x[0] = imageSize(t).x;", "layout(binding = 1) uniform image2D t;",
                       "EXT_shader_image_load_formatted"),
    "sparse": Needy("shaderResourceResidency", "vec4 v; x[0] = sparseTextureLodARB(t, vec2(0), 0., v);",
                    "layout(binding = 1) uniform sampler2D t;", "ARB_sparse_texture2"),
    "matrix": Needy(MATRIX_FEATURES, TILE.format("Subgroup", ""), "", MATRIX, minor=3),
    "matrix_reduce": Needy(f"{MATRIX_FEATURES} cooperativeMatrixReductions",
                           TILE.format("Subgroup", "coopMatReduceNV(m, m, gl_CooperativeMatrixReduceRowNV, f);"),
                           "float f(const in float a, const in float b) { return a + b; }",
                           f"{MATRIX} NV_cooperative_matrix2", minor=3),
    "matrix_elements": Needy(f"{MATRIX_FEATURES} cooperativeMatrixPerElementOperations",
                             TILE.format("Subgroup", "coopMatPerElementNV(m, m, f);"),
                             "float f(const in uint r, const in uint c, const in float a) { return a + r; }",
                             f"{MATRIX} NV_cooperative_matrix2", minor=3),
    "matrix_transpose": Needy(f"{MATRIX_FEATURES} cooperativeMatrixConversions shaderFloat16", TILE.format("Subgroup",
                              "coopmat<float16_t, gl_ScopeSubgroup, 8, 8, gl_MatrixUseB> b; coopMatTransposeNV(b, m);"
                              "coopMatStore(b, x, 64, 8, 0);"), "", f"{MATRIX} NV_cooperative_matrix2", minor=3),
    "ray_query": Needy(f"{RAY_FEATURES} rayQuery", QUERY.format(0), SCENE, "EXT_ray_query", minor=2),
    "ray_position": Needy(f"{RAY_FEATURES} rayQuery rayTracingPositionFetch", QUERY.format(0) + "vec3 p[3];"
                          "rayQueryGetIntersectionTriangleVertexPositionsEXT(q, true, p); x[0] = p[0].x;", SCENE,
                          "EXT_ray_query EXT_ray_tracing_position_fetch", minor=2),
    "ray_generation": Needy(f"{RAY_FEATURES} rayTracingPipeline", "x[0] = 1;", "", "EXT_ray_tracing", "rgen", 2),
    "ray_culling": Needy(f"{RAY_FEATURES} rayTracingPipeline rayTraversalPrimitiveCulling", "x[0] = 1;",
                         "layout(primitive_culling);", "EXT_ray_tracing EXT_ray_flags_primitive_culling", "rgen", 2),
    "ray_mask": Needy(f"{RAY_FEATURES} rayTracingPipeline rayTracingMaintenance1", "keep();", 'spirv_instruction('
                      'extensions = ["SPV_KHR_ray_cull_mask"], capabilities = [6020], id = 0) void keep();',
                      "EXT_ray_tracing EXT_spirv_intrinsics", "rgen", 2),
    "vertex_store": Needy("vertexPipelineStoresAndAtomics", "n = 1;", "layout(binding = 1) buffer N { uint n; };",
                          stage="vert"),
    "distances": Needy("shaderClipDistance shaderCullDistance", "gl_ClipDistance[0] = gl_CullDistance[0] = 1;",
                       stage="vert"),
    "draw": Needy("shaderDrawParameters", "gl_Position = vec4(gl_DrawID);", stage="vert"),
    "views": Needy("multiview", "gl_Position = vec4(gl_ViewIndex);", "", "EXT_multiview", "vert"),
    "layer_1_1": Needy("", "gl_Layer = gl_ViewportIndex = 0;", "", "ARB_shader_viewport_layer_array",
                       "vert"),
    "layer_1_2": Needy("shaderOutputLayer shaderOutputViewportIndex", "gl_Layer = gl_ViewportIndex = 0;",
                       "", "ARB_shader_viewport_layer_array", "vert", 2),
    "feedback": Needy("transformFeedback", "v = 1;",
                      "layout(location = 0, xfb_buffer = 0, xfb_offset = 0) out float v;", stage="vert"),
    "streams": Needy("geometryShader geometryStreams transformFeedback shaderTessellationAndGeometryPointSize",
                     "gl_PointSize = 1; v = 1; EmitStreamVertex(1);", "layout(location = 0, stream = 1) out float v;",
                     stage="geom"),
    "viewports": Needy("geometryShader multiViewport", "gl_ViewportIndex = 1; EmitVertex();", stage="geom"),
    "fragment_store": Needy("fragmentStoresAndAtomics", "n = 1;", "layout(binding = 1) buffer N { uint n; };",
                            stage="frag"),
    "samples": Needy("sampleRateShading", "x[0] = gl_SampleID;", stage="frag"),
    "least_lod": Needy("shaderResourceMinLod", "x[0] = textureClampARB(t, vec2(0), 1.).x;",
                       "layout(binding = 1) uniform sampler2D t;", "ARB_sparse_texture_clamp", "frag"),
    "demote": Needy("shaderDemoteToHelperInvocation", "demote;", "", "EXT_demote_to_helper_invocation", "frag"),
    "terminate": Needy("shaderTerminateInvocation", "terminateInvocation;", "", "EXT_terminate_invocation", "frag"),
    "local_read": Needy("dynamicRendering dynamicRenderingLocalRead", "x[0] = subpassLoad(a).x;",
                        "layout(binding = 1) uniform subpassInput a;", "EXT_optional_input_attachment_index",
                        "frag", 2),
    **{f"interlock_{how}": Needy(f"fragmentShader{how.title()}Interlock",
                                 "beginInvocationInterlockARB(); endInvocationInterlockARB();",
                                 f"layout({how}_interlock_ordered) in;", "ARB_fragment_shader_interlock", "frag")
       for how in ("pixel", "sample")},
    "heap": Needy("bufferDeviceAddress descriptorHeap maintenance5 shaderUntypedPointers", "heap[1].v = 1;",
                  "layout(descriptor_heap) buffer H { float v; } heap[];",
                  "EXT_descriptor_heap EXT_nonuniform_qualifier", minor=3),
}
ELSEWHERE = {
    "matrix_workgroup": Needy(f"{MATRIX_FEATURES} cooperativeMatrixWorkgroupScope cooperativeMatrixFlexibleDimensions",
                              TILE.format("Workgroup", ""), "", f"{MATRIX} NV_cooperative_matrix2", minor=3),
    "double_exchange": Needy("shaderFloat64 shaderSharedFloat64Atomics", "x[0] = float(atomicExchange(s, 1.lf));",
                             "shared double s;", FLOAT_ATOMICS),
    "unsized_uniform": Needy("runtimeDescriptorArray shaderUniformBufferUnsizedArray",
                             "x[0] = v[gl_WorkGroupID.x].x;",
                             "layout(binding = 1) uniform V { vec4 v[]; };", "EXT_uniform_buffer_unsized_array"),
    "long_vector": Needy("longVector", "x[0] = v[5];", "layout(binding = 1) buffer V { vector<float, 6> v; };",
                         "EXT_long_vector"),
    "tensor": Needy("shaderTensorAccess tensors", "x[0] = tensorSizeARM(t, 0);",
                    "layout(binding = 1) uniform tensorARM<float, 2> t;", "ARM_tensors", minor=3),
    "shading_rate": Needy("primitiveFragmentShadingRate", "gl_PrimitiveShadingRateEXT = 1;", "",
                          "EXT_fragment_shading_rate", "vert", 2),
    "wait_queues": Needy("shaderMultipleWaitQueues", "[[multiple_wait_queuesQCOM]] while (x[0] > 0) x[0] -= x[1];", "",
                         "EXT_control_flow_attributes QCOM_multiple_wait_queues"),
    "unknown": Needy("", "gl_SecondaryPositionNV = vec4(1);", "", "NV_stereo_view_rendering", "vert"),
}
# fmt: on
