"""What a variant file may say of its signature, its blocks and its plan, and the messages where it is wrong."""

import pytest
from c_programs import run_c

SHADER = (
    '{{ buffer("t_out", "write", "float") }}\n{{ push_constants("uint count") }}\nvoid main() { t_out[0] = count; }'
)
PLAN = "vkgen_status vkgen_k_plan(vkgen_planner *planner, const vkgen_k_call *call) { return vkgen_success(); }"


@pytest.mark.parametrize(
    ("yaml", "message"),
    [
        ("inputs: [x, X]", "2: error: 'X' cannot name a tensor: a tensor has that name"),
        ("inputs: [2x]", "2: error: '2x' cannot name a tensor: it must start with a letter"),
        ("inputs: [scratch]", "2: error: 'scratch' cannot name a tensor: vkgen has that name"),
        ("inputs: {x: f166}", "2: error: 'f166' is no dtype, nor an axis of them; did you mean 'f16'?"),
        ("inputs: {x: {shap: [N]}}", "2: error: unknown key 'shap'; did you mean 'shape'?"),
        ("inputs: {x: {shape: [N, ...]}}", "2: error: a shape has at most 6 sizes, and `...` only before them"),
        ("inputs: {x: {shape: [N]}}", "error: no required input has `...`, so nothing gives the leading dims of 'out'"),
        ("outputs: {out: {shape: [M]}}", "2: error: in 'M': 'M' has no value here"),
        ("inputs: [x]\noutputs: {out: {in_place: y}}", "3: error: there is no input 'y'"),
        ("inputs: [x]\nscalars: {eps: small}", "3: error: the default of the scalar eps must be a number"),
        ("inputs: [x]\narguments: {eps: 0.5}", "3: error: eps must be one of bool, int, dims"),
        ("inputs: [x]\narguments: {n: {type: int, default: [1]}}", "3: error: n is of type int, which cannot have"),
        ("inputs: [x]\nprototype: [out]", "3: error: the prototype must list each of x, out once"),
        ("inputs: [x]\nbench: [{y: [4]}]", "3: error: 'y' is no axis, tensor or argument"),
        ("inputs: [x]\ncheck: gone.py", "3: error: cannot find 'gone.py'"),
        ("inputs: [x]\nplan_chooses: [pass]", "3: error: unknown axis 'pass'"),
        ("inputs: [x]\nshapes: plan", "3: error: 'shapes' is for a family with a `plan`"),
        ("check: k.py", "2: error: 'check' needs a signature"),
        ("inputs: [x]", "2: error: a family with a signature needs a `grid` rule"),
        ("inputs: [x]\ngrid: 1", "2: error: nothing gives the push constant 'count' a value"),
        ("inputs: [x]\ngrid: 1\nfill: {count: x.sise}", "4: error: in 'x.sise': 'x.sise' has no value here; did you"),
        ("inputs: [x]\ngrid: 1\nfill: {count: 1, cuont: 2}", "4: error: no variant has a push constant 'cuont'"),
        ("inputs: [x]\noutputs: [y]\ngrid: 1", "2: error: the binding 't_out' has the name of no tensor"),
        (
            "inputs: [x]\npush: {count: uint}\nplan: k.c\nshapes: plan",
            "4: error: none of the plan's files defines vkgen_k_s",
        ),
        ("push: {count: uint8}", "2: error: a push constant cannot be of type 'uint8'; did you mean 'uint'?"),
        ("constants: {A: [X, Y], B: [Y, X]}", "2: error: 'Y' would have two meanings"),
        ("push: {N: uint}\nconstants: {N: 1}", "3: error: the block already has a 'N'"),
        (
            "inputs: [x]\naxes: {op: [a]}\nconstants: {M: [OP_A, OP_B]}",
            "the C name VKGEN_K_OP_A would have two meanings",
        ),
        ("blocks: {b: {base: a}}", "2: error: no block 'a' comes before this one"),
        ("uses: loop", "templates/loop/strategy.yaml:1: error: the strategy 'loop' uses itself"),
    ],
)
def test_mistakes_get_a_message(project, yaml, message):
    files = {"templates/k.comp.j2": SHADER, "templates/k.c": PLAN, "templates/loop/strategy.yaml": "uses: loop"}
    assert message in project.write(files | {"variants/k.yaml": f"template: k.comp.j2\n{yaml}"}).errors()


def test_a_declared_block_has_the_offsets_that_the_compiler_gives_it(project):
    family = """
        template: k.comp.j2
        push: {flag: uint, extent: uvec3, gain: float, pair: ivec2, steps: "uint[3]", bits: uvec2, wide: double}
        constants: {ITEMS: 4, SHIFT: -1, GAIN: 0.5, TURNS: true, A: &how [NEAR, FAR], B: *how}
        blocks: {more: {base: k, push: {last: vec4}, constants: {EXTRA: 1}}}
        inputs: [x]
        plan: k.c
    """
    shader = '{{ declare("more", bits="float") }}\n{{ spec_constant("int", "OWN", 0) }}\nvoid main() {}'
    project.write({"variants/k.yaml": family, "templates/k.comp.j2": shader, "templates/k.c": PLAN}).build()
    interface = project.manifest()["interfaces"]["k"]
    assert [member["offset"] for member in interface["push_constants"]["members"]] == [0, 16, 28, 32, 40, 56, 64, 80]
    assert [(each["id"], each["type"], each["default"]) for each in interface["spec_constants"]] == [
        (3, "uint", 4), (4, "int", -1), (5, "float", 0.5), (6, "bool", True),
        (7, "uint", 0), (8, "uint", 0), (9, "uint", 1), (10, "int", 0),
    ]  # fmt: skip


OLD_FAMILY = """
    template: vkgen/unary.comp.j2
    axes:
      op:
        softsign: {expr: a / (1.0 + abs(a))}
        exp: {expr: exp(a)}
      dtype: [f32]
      packing: [height]
      storage:
        texture3d: {}
        buffer: {without: [packing]}
"""
OLD_PLANNER = "    c: [vkgen/planner/vkgen_plan.h, vkgen/planner/vkgen_plan_unary.c]\n"


@pytest.mark.parametrize("planner", ["", OLD_PLANNER])
def test_a_released_variant_file_that_names_a_shipped_template_still_builds(project, planner):
    project.write({"variants/unary.yaml": OLD_FAMILY + planner}).build()
    assert [variant["name"] for variant in project.manifest()["variants"]] == [
        f"unary_{op}_f32_{layout}" for op in ("softsign", "exp") for layout in ("height_texture3d", "buffer")
    ]
    assert (project.out / "c/vkgen_plan.h").exists() == bool(planner)


def test_common_words_name_tensors_and_axes_under_any_prefix(project):
    family = """
        template: k.comp.j2
        inputs: [count, key, plan, shapes_]
        arguments: {memcpy: [1, 2]}
        prototype: [device, count, key, plan, shapes_, memcpy, out]
        axes: {device: [near]}
        fill: {count: key.size}
        grid: count
    """
    project.write({"vkgen.yaml": "prefix: My", "variants/k.yaml": family, "templates/k.comp.j2": SHADER}).build()
    body = r"""
        const int64_t size = 5;
        const int32_t pair[] = {1, 2};
        const My_tensor t = My_dense_tensor(MY_DTYPE_F32, MY_STORAGE_BUFFER, MY_PACKING_WIDTH, 1, &size);
        My_plan plan;
        assert(My_plan_k(NULL, MY_K_DEVICE_NEAR, &t, &t, &t, &t, pair, &t, &plan).code == MY_OK);
        printf("%u %d", (unsigned)plan.dispatches[0].groups[0], MY_OPERAND_COUNT < MY_TOTAL_OPERANDS);
    """
    assert run_c(project.root, body, project.out) == "5 1"


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("steps", "variants/steps.yaml:1: error: a strategy in use is called 'steps' too; rename the family"),
        ("walk", "error: the C name vkgen_walk_call is also needed by the strategy 'steps'; rename the family"),
    ],
)
def test_a_family_cannot_take_a_strategys_names(project, name, message):
    files = {
        f"variants/{name}.yaml": "template: k.comp.j2\ninputs: [x]\nfill: {count: 1}\ngrid: 1\nuses: steps",
        "templates/k.comp.j2": SHADER,
        "templates/steps/strategy.yaml": "plan: plan.h",
        "templates/steps/plan.h": "int vkgen_walk_call(void);",
    }
    assert message in project.write(files).errors()


def binding_project(project, operand, declaration):
    family = f"template: k.comp.j2\ninputs: {{x: {operand}}}\ngrid: 1"
    shader = f"#extension GL_EXT_shader_explicit_arithmetic_types : require\n{declaration}\nvoid main() {{}}"
    return project.write({"variants/k.yaml": family, "templates/k.comp.j2": shader})


@pytest.mark.parametrize(
    ("operand", "declaration", "message"),
    [
        ("f16", 'buffer("t_x", "read", "vec4")', "holds float, but the dtype of x is f16"),
        ("i64", 'buffer("x", "read", "int")', "holds int, but the dtype of x is i64"),
        ("bf16", 'buffer("t_x", "read", "float16_t")', "holds float16_t, but the dtype of x is bf16"),
        ("any", 'buffer("t_x", "read", "float")', "holds float, but the dtype of x is any"),
        ("{storage: texture3d}", 'tensor("t_x", "read", dtype="i32")', "holds ivec4, but the dtype of x is f32"),
        ("{storage: texture3d}", 'tensor("t_x", "write", dtype="f16")', "holds rgba16f, but the dtype of x is f32"),
        ("f32", 'tensor("t_x", "read", dtype="f32")', "is a 3d image, but x is a buffer"),
    ],
)
def test_a_binding_that_would_misread_its_tensor_is_refused(project, operand, declaration, message):
    errors = binding_project(project, operand, "{{ %s }}" % declaration).errors()  # noqa: UP031
    assert "variants/k.yaml:2: error: the binding '" in errors and f"of k.comp.j2 {message}" in errors


@pytest.mark.parametrize(
    ("operand", "members"), [("any", "uvec4 t_x[];"), ("f16", "f16vec4 t_x[];"), ("u8", "float16_t d; int8_t q[32];")]
)
def test_a_tensor_may_be_viewed_as_words_vectors_or_blocks(project, operand, members):
    instance = "t_x" * ("t_x" not in members)
    binding_project(project, operand, f"layout(binding = 0) buffer B {{ {members} }} {instance};").build()


@pytest.mark.parametrize(
    ("yaml", "message"),
    [
        ("axes: {dtypes: [f16, f32]}", "no tensor takes its dtype from the axis 'dtypes'"),
        ("axes: {dtype: [f32], out_dtype: [f16]}", "no tensor takes its dtype from the axis 'out_dtype'"),
        ("axes: {dtype: [f32, torch.float16]}", "a formula cannot take the dtype 'torch.float16'"),
        ("dtype: [f16]", "unknown key 'dtype'; an axis goes under 'axes'"),
        ("axes: {op: {a: {formula: clamp(x, 0, 6)}}}", "inside { }, a value with a comma needs quotes"),
    ],
)
def test_slips_beside_a_formula(load, faults, yaml, message):
    assert faults(load, f"inputs: [x]\nformula: x\n{yaml}")[0].startswith(f"variants/f.yaml:3: {message}")
