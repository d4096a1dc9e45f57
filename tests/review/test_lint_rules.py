"""Each case is a shader of its own, and all are linted in one run. A line that ends in `//!` must be reported."""

import re
import textwrap

import pytest

COMMON = """\
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_vote : require
#extension GL_EXT_control_flow_attributes : require
layout(push_constant) uniform Push { uvec4 sizes; uint n; uint steps[4]; };
layout(binding = 0) buffer Data { uvec4 header; uint data[]; };
layout(binding = 1) uniform Meta { ivec4 strides[2]; } meta;
layout(binding = 2) uniform usampler2D image;
layout(constant_id = 3) const int DIM = 0;
shared uint cell;
#define TID gl_LocalInvocationIndex
void sync() { barrier(); }
uint twice(uint x) { return 2 * x; }
"""
OPEN_SIZE = "layout(local_size_x_id = 0, local_size_y_id = 1, local_size_z_id = 2) in;\n"

BARRIER = {
    "early_return": "if (gl_GlobalInvocationID.x >= n) return; //!\n barrier();",
    "branch": "if (TID == 0) { //!\n barrier(); }",
    "else_branch": "if (TID == 0) { //!\n data[0] = 1; } else { barrier(); }",
    "switch": "switch (TID) { //!\n case 0: barrier(); break; default: break; }",
    "loop_bound": "for (uint i = TID; i < n; i += 64) { //!\n barrier(); }",
    "do_while": "uint i = TID; do { barrier(); i += 64; } while (i < n); //!",
    "break_after_the_barrier": "for (uint i = 0; i < n; i++) { barrier();\n if (i == TID) break; //!\n }",
    "continue": "for (uint i = 0; i < n; i++) {\n if (i == TID) continue; //!\n barrier(); }",
    "through_variables": "uint a = TID; uint b = a + 1; bool c = b > n;\n if (c) return; //!\n barrier();",
    "through_a_later_pass": "uint a = 0, b = 0; for (uint i = 0; i < n; i++) {\n if (b > 0) barrier(); //!\n"
    "b = a; a = TID; }",
    "through_control": "bool done = false; if (TID > 3) done = true;\n if (done) return; //!\n barrier();",
    "through_a_trip_count": "uint i = 0; while (i < TID) i++;\n if (i > 2) barrier(); //!",
    "through_short_circuit": "if (TID > 0 && twice(n) > 1) barrier(); //!",
    "through_a_result": "if (twice(twice(TID)) > n) return; //!\n sync();",
    "through_an_early_result": "bool out_of_range() { if (TID >= n) return true; return false; }\n"
    "void main() { if (out_of_range()) return; //!\n barrier(); }",
    "through_an_out_parameter": "void get(out uint i) { i = TID; }\n"
    "void main() { uint i; get(i); if (i > n) return; //!\n barrier(); }",
    "through_a_global": "uint g = 0; void set() { g = 1; }\n"
    "void main() { if (TID == 0) set();\n if (g == 1) barrier(); //!\n }",
    "through_an_argument": "void f(uint i) { if (i > n) return; //!\n barrier(); }\n void main() { f(0); f(TID); }",
    "through_two_calls": "void g(uint v, uint i) { cell = v; if (i > n) return; //!\n barrier(); }\n"
    "void f(uint i, uint v) { g(v, i); }\n void main() { f(0, 0); f(TID, 0); }",
    "through_an_inout_argument": "void add(inout uint i, uint by) { i += by; }\n"
    "void main() { uint i = 0; add(i, TID); if (i > n) return; //!\n barrier(); }",
    "ok_data_beside_the_condition": "void f(uint v, uint i) { cell = v; if (i > n) return; barrier(); }\n"
    "void main() { f(TID, n); }",
    "through_an_address": "if (data[TID] == 0) return; //!\n barrier();",
    "through_a_texel": "if (texelFetch(image, ivec2(TID, 0), 0).x == 0) return; //!\n barrier();",
    "through_an_array": "uint a[4] = uint[](0, 0, 0, 0); a[TID & 3] = 1;\n if (a[2] == 1) barrier(); //!",
    "through_a_swizzle": "uvec3 p = gl_GlobalInvocationID.zyx; if (p.z > n) return; //!\n barrier();",
    "through_a_length": "if (length(vec3(gl_GlobalInvocationID).yx) > 2) return; //!\n barrier();",
    "atomic": "if (atomicAdd(cell, 1) == 0) barrier(); //!",
    "subgroup_id": "if (gl_SubgroupID == 0) barrier(); //!",
    "subgroup_vote": "if (subgroupAny(TID == 0)) barrier(); //!",
    "open_size": OPEN_SIZE + "void main() { if (gl_GlobalInvocationID.y > n) return; //!\n barrier(); }",
    "open_size_any_side": OPEN_SIZE + "void main() { cell = gl_LocalInvocationID[DIM];\n"
    "if (gl_GlobalInvocationID.y > n) return; //!\n barrier(); }",
    "ok_side_that_no_thread_tells_apart": OPEN_SIZE + "void main() { cell = gl_LocalInvocationID.x;\n"
    "if (gl_GlobalInvocationID.y > n) return; barrier(); }",
    "one_bound_adds_more": "for (uint i = TID; i < n + TID + TID; i += 64) { //!\n barrier(); }",
    "bounds_add_other_ids": "for (uint i = TID; i < n + gl_SubgroupID; i += 64) { //!\n barrier(); }",
    "step_adds_the_id": "for (uint i = TID; i < n + TID; i += 1 + TID) { //!\n barrier(); }",
    "step_learns_the_id_later": "uint s = 1; for (uint i = TID; i < n + TID; i += s) { //!\n barrier(); s = TID; }",
    "some_threads_step_twice": "for (uint i = TID; i < n + TID; i++) { //!\n barrier(); if (TID > 3) i++; }",
    "a_call_moves_the_counter": "void skip(inout uint i) { i += TID; }\n"
    "void main() { for (uint i = TID; i < n + TID; i++) { //!\n barrier(); skip(i); } }",
    "ok_both_bounds_add_the_id": "const uint start = n * 4 + TID, end = TID + n * 8;\n"
    "for (uint i = start; i < end; i += n) barrier();",
    "ok_both_bounds_add_a_multiple": "int lane = int(gl_LocalInvocationID.x) * 4;\n"
    "for (int i = lane + 64; i >= lane - 1; i--) barrier();",
    "ok_the_id_is_taken_out": "uint i = gl_GlobalInvocationID.x + n; if (i - gl_GlobalInvocationID.x > 9) barrier();",
    "the_same_flag": "if (n > 1) { if (TID > 1) return; } //!\n if (n > 1) barrier();",
    "another_flag": "if (n > 1) { if (TID > 1) return; } //!\n if (n <= 2) barrier();",
    "a_flag_that_changes": "bool all = n > 1; if (!all) { if (TID > 1) return; } //!\nall = n > 0; if (all) barrier();",
    "either_flag": "if (n > 1 || TID > 1) return; //!\n if (n <= 1) barrier();",
    "ok_opposite_flag": "void f(const bool all) { for (uint i = 0; i < n; i++) {\n"
    "if (!all) { barrier(); if (TID >= n) continue; } data[TID] = 1; if (all) barrier(); } }\n"
    "void main() { f(true); f(false); }",
    "ok_opposite_comparison": "bool tail = n != 4; if (tail) { if (TID > n) return; } if (n == 4) barrier();",
    "ok_opposite_flag_in_one_condition": "if (DIM == 0 && TID > n) return; if (DIM != 0) barrier();",
    "ballot_count": "if (subgroupBallotBitCount(subgroupBallot(TID > n)) > 1) barrier(); //!",
    "ballot_prefix_count": "if (subgroupBallotExclusiveBitCount(sizes) > 1) barrier(); //!",
    "ok_uniform_ballot": "if (subgroupBallotBitCount(header) > subgroupBallotFindLSB(sizes)) barrier();",
    "ok_workgroup_id": "if (gl_WorkGroupID.x * gl_WorkGroupSize.x >= n + gl_NumSubgroups) return; barrier();",
    "ok_side_of_one": "ivec3 p = max(ivec3(gl_GlobalInvocationID) * 2, 0); if (p.y >= n) return; barrier();",
    "ok_other_member": "struct S { uint a, b; };\n"
    "void main() { S s = S(TID, n); if (TID > 1) s.a = 0; if (s.b > 1) barrier(); }",
    "ok_guarded_work": "if (TID < n) { data[TID] = 1; } barrier(); if (TID > 0) return; data[0] = 2;",
    "ok_tree": "for (uint s = 32; s > 0; s >>= 1) { if (TID < s) data[TID] += data[TID + s]; barrier(); }",
    "ok_after_a_ragged_loop": "for (uint i = TID; i < n; i += 64) { if (data[i] == 0) break; } barrier();",
    "ok_continue_after": "for (uint i = 0; i < n; i++) { barrier(); if (i == TID) continue; data[i] = 1; }",
    "ok_reused_variable": "uint i = TID; data[i] = 0; for (i = 0; i < n; i++) barrier();",
    "ok_same_function_other_argument": "data[0] = twice(TID); if (twice(n) > 4) barrier();",
    "ok_return_from_a_helper": "void f() { if (TID > n) return; data[TID] = 1; }\n void main() { f(); barrier(); }",
    "ok_shared_flag": "if (TID == 0) cell = data[0]; barrier(); if (cell == 0) return; barrier();",
    "ok_other_barriers": "if (TID < n) { memoryBarrierShared(); subgroupBarrier(); }",
    "ok_dead_code": "if (TID > n) return; if (false) barrier();",
    "ok_endless_loop": "while (true) { barrier(); data[TID] = 1; }",
    "ok_one_thread": "layout(local_size_x = 1) in;\n void main() { if (TID > n) return; barrier(); }",
}
VECTOR_INDEX = {
    "specialization_constant": "data[0] = sizes[DIM]; //!",
    "variable": "data[0] = sizes[n]; //!",
    "in_an_array": "data[0] = meta.strides[1][DIM + 1]; //!",
    "swizzled": "data[0] = sizes.wzy[DIM]; //!",
    "loop": "for (int i = 0; i < 4; i++) data[i] = sizes[i]; //!",
    "loop_that_cannot_unroll": "[[unroll]] for (int i = 0; i < n; i++) data[i] = sizes[i]; //!",
    "chosen_by_a_branch": "int i = 0; if (n > 1) i = 1;\n data[0] = sizes[i]; //!",
    "argument": "uint size(int d) { return sizes[d]; } //!\n void main() { data[0] = size(DIM); }",
    "ok_literal_argument": "uint size(int d) { return sizes[d]; }\n void main() { data[0] = size(1) + size(2); }",
    "ok_unrolled": "if (TID > n) return; [[unroll]] for (int i = 0; i < 4; i++) data[i] = sizes[i];",
    "ok_arrays": "data[0] = steps[n] + meta.strides[DIM].y;",
    "ok_not_uniform": "uvec4 v = sizes + TID; data[0] = v[DIM] + header[n];",
}
IF_NAME = {
    "types": "#define T float\n#if T == float16_t //!\n#endif",
    "both_undefined": "#if MODE == FAST //!\n#endif",
    "ok_optional": "#if TILE == 4\n#elif 8 != TILE && TILE > 1\n#endif",
    "elif": "#define N 2\n#if N == 1\n#elif N == TWO //!\n#endif",
    "boolean": "#define FAST true\n#if FAST //!\n#endif",
    "behind_a_call": "#define IS(a, b) \\\n a == b\n#define T f32\n#if IS(2, 2)\n#if T == 1 //!\n#endif\n#endif",
    "after_undef": "#define N 1\n#define M 1\n#undef N\n#if N == M //!\n#endif",
    "ok_numbers": "#define A 0x10\n#define B (A * 2)\n#if B == 32 && A != 010\n#else\n#if X == Y\n#endif\n#endif",
    "ok_guarded": "#if defined(N) && N > 1\n#elif !defined M || M == 2\n#endif",
    "ok_flag": "#if FEATURE\n#endif",
    "ok_default": "#ifndef N\n#define N 4\n#endif\n#if N > 2\n#endif",
    "ok_predefined": "#if __VERSION__ >= 450 && VULKAN == 100 && GL_EXT_control_flow_attributes == 1\n#endif",
    "ok_commented_out": "/*\n#if T == float\n*/",
}
CASES = {
    f"{rule}.{name}": body
    for rule, cases in {"barrier": BARRIER, "vector-index": VECTOR_INDEX, "if-name": IF_NAME}.items()
    for name, body in cases.items()
}


def shader(body):
    if body.startswith(("#", "/*")):
        body += "\nvoid main() {}"
    elif "void main" not in body:
        body = f"void main() {{\n{body}\n}}"
    size = "" if "local_size" in body else "layout(local_size_x = 64) in;\n"
    return f'#version 450\n#include "common.glsl"\n{size}{body}\n'


@pytest.fixture(scope="module", params=["vulkan1.1", "vulkan1.3"])
def reported(request, tmp_path_factory, vkgen):
    root = tmp_path_factory.mktemp("rules")
    for folder in ("templates", "variants"):
        (root / folder).mkdir()
    (root / "templates/common.glsl").write_text(textwrap.dedent(COMMON))
    for case, body in CASES.items():
        (root / f"templates/{case}.comp").write_text(shader(body))
        (root / f"variants/{case}.yaml").write_text(f"template: {case}.comp")
    output = vkgen(
        "lint", "--target", request.param, cwd=root, env={"VKGEN_CACHE_DIR": root / "cache"}, status=1
    ).stderr
    assert "not checked" not in output, output
    return re.findall(r"^templates/(.*)\.comp:(\d+): error: (.*) \[(.*)\]$", output, re.MULTILINE)


@pytest.mark.parametrize("case", CASES)
def test_marked_lines_and_no_others_are_reported(reported, case):
    lines = enumerate(shader(CASES[case]).split("\n"), 1)
    marked = [(number, case.partition(".")[0]) for number, line in lines if re.search(r"/[/*]!", line)]
    assert bool(marked) != (".ok_" in case)
    assert [(int(line), rule) for name, line, _, rule in reported if name == case] == marked


@pytest.mark.parametrize(
    ("case", "message"),
    [
        ("barrier.early_return", "some threads exit here, before a barrier; the condition depends on gl_Global"),
        ("barrier.break_after_the_barrier", "some threads exit here"),
        ("barrier.branch", "only some threads take this branch"),
        ("barrier.loop_bound", "only some threads stay in this loop"),
        ("vector-index.specialization_constant", "the uniform vector 'sizes' is indexed by a specialization constant"),
        ("vector-index.variable", "the uniform vector 'sizes' is indexed by a variable"),
        ("if-name.types", "'float' (from T) and 'float16_t' are not numbers, and count as 0, so this #if is true"),
    ],
)
def test_messages_say_what_happens(reported, case, message):
    assert next(text for name, _, text, _ in reported if name == case).startswith(message)
