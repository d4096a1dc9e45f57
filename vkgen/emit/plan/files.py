"""The planner's files: its core, and those of each family and strategy."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from vkgen.caching.store import make_key
from vkgen.emit.c_family import CFamily
from vkgen.emit.c_names import Symbols, c_string, with_prefix
from vkgen.emit.plan.bindings import check_bindings
from vkgen.emit.plan.blocks import block_stem, c_block, check_blocks
from vkgen.emit.plan.calls import CCall
from vkgen.emit.plan.fills import push_fills
from vkgen.emit.plan.fused import fused_plan_variables
from vkgen.errors import Location, fault
from vkgen.render import glsl
from vkgen.render.banner import banner
from vkgen.spec.model import Family
from vkgen.spec.names import identifier
from vkgen.spec.signature.blocks import FIRST_CONSTANT_ID, push_size
from vkgen.spec.signature.model import Code, ParameterBlock, SourceFile

HEADER = "vkgen_plan.h"
_FIXED = ("vkgen_planner.h", "vkgen_plan.c", "vkgen_plan_tensor.c")
_TABLE = "vkgen_plan_families.c"
# Callers index arrays by these, so they keep their numbers in every project.
_FIRST_OPERANDS = ("out", "a", "b", "c", "scratch")
_CALL_TYPE = re.compile(r"\bvkgen_(\w+)_call\b")
_DECLARED = re.compile(r"(?:^#define |^\} |^\w[\w *]*[ *](?=\w+\())(vkgen_\w+)", re.IGNORECASE | re.MULTILINE)

Render = Callable[..., bytes]


class Capacity(NamedTuple):
    dispatches: int
    bindings: int
    push_words: int
    constants: int
    choices: int


def joined_plan_files(prefix: str) -> list[str]:
    """Those that speak of every family."""
    return [with_prefix(name, prefix) for name in (HEADER, _TABLE)]


def plan_file_names(families: Iterable[Family], prefix: str) -> list[str]:
    planned = [family for family in families if family.operation]
    names = [with_prefix(name, prefix) for name in (HEADER, *_FIXED, _TABLE) if planned]
    for code in _codes(planned):
        names += [_file_name(code, "planner.h", prefix), *(_file_name(code, f.path.name, prefix) for f in code.files)]
    names += [f"{prefix}_{identifier(family.name)}_plan.c" for family in planned if family.fusion]
    return names + [f"{prefix}_{identifier(family.name)}_call.c" for family in planned]


def plan_files(
    tables: Sequence[CFamily],
    symbols: Symbols,
    render: Render,
    shown_name: Callable[[Path], str],
) -> tuple[dict[str, bytes], dict[str, str]]:
    """The files; and for each family, a digest of all that those which are not its own take from it."""
    prefix = symbols.prefix
    calls = {each.family.name: CCall(each, symbols) for each in tables if each.family.operation}
    if not calls:
        return {}, {}
    families = [call.tables.family for call in calls.values()]
    codes = _codes(families)
    operands = dict.fromkeys(
        [*_FIRST_OPERANDS, *(name.lower() for f in calls.values() for name in f.signature.tensors)]
    )
    files = {with_prefix(name, prefix): render(f"plan/{name}") for name in _FIXED}
    _claim_names(calls.values(), symbols, b"".join(files.values()).decode())
    for strategy in (code for code in codes if not any(code is family.code for family in families)):
        symbols.reserve(_strategy_names(strategy, prefix), f"the strategy '{strategy.name}'")
    capacity = _capacity(calls.values(), codes)
    core = b"".join([*files.values(), render(f"plan/{HEADER}", families=[], capacity=capacity, operands=operands)])
    symbols.reserve(re.findall(rf"\b{prefix}_\w+", core.decode(), re.IGNORECASE))
    files[with_prefix(HEADER, prefix)] = render(
        f"plan/{HEADER}", families=calls.values(), capacity=capacity, operands=operands
    )
    files[with_prefix(_TABLE, prefix)] = render("plan/families.c", families=calls.values())
    for code in codes:
        call = calls[code.name] if any(code is family.code for family in families) else None
        for name, content, location in _code_files(code, call, symbols, render, shown_name):
            if files.setdefault(name, content) is not content:
                raise fault(f"another file is already written as c/{name}; rename this one", location)
    return files, {name: _outline(call, render) for name, call in calls.items()}


def _outline(call: CCall, render: Render) -> str:
    codes = _codes([call.tables.family])
    header = render(
        f"plan/{HEADER}", families=[call], capacity=_capacity([call], codes), operands=call.signature.tensors
    )
    sources = [(code.name, code.location.file, [file.path for file in code.files]) for code in codes]
    return make_key(header, repr((sources, call.has_plan)))


def _codes(families: Sequence[Family]) -> list[Code]:
    """The families' own, and each strategy that they use, once."""
    found: dict[str, Code] = {}
    for own in filter(None, (family.code for family in families)):
        for code in (*own.strategies(), own):
            if (other := found.setdefault(identifier(code.name), code)) is not code:
                family = next((each for each in families if each.code is code or each.code is other), None)
                if family:
                    raise fault(f"a strategy in use is called '{code.name}' too; rename the family", family.location)
                raise fault(f"the name '{code.name}' is also that of {other.location.file}; rename one", code.location)
    return list(found.values())


def _strategy_names(strategy: Code, prefix: str) -> Iterator[str]:
    """The types, functions and macros that it declares."""
    for file in strategy.files:
        yield from (with_prefix(name, prefix) for name in _DECLARED.findall(file.text))
    for block in strategy.blocks:
        yield from _block_names(block, prefix)


def _block_names(block: ParameterBlock, prefix: str) -> list[str]:
    return [f"{block_stem(block, prefix)}_{word}" for word in ("params", "defaults", "dispatch")]


def _file_name(code: Code, name: str, prefix: str) -> str:
    return f"{prefix}_{identifier(code.name)}_{re.sub(r'[^A-Za-z0-9.]', '_', name)}"


def _claim_names(calls: Iterable[CCall], symbols: Symbols, core: str) -> None:
    taken = {*re.findall(r"\w+", core)}
    for call in calls:
        family = call.tables.family
        assert family.code
        words = ["args", "default_args", "shape", "call", "begin", "sizes", "plan", "family"]
        names = [call.plan_function, *(f"{call.stem}_{word}" for word in (*words, *call.operation.plan_params))]
        names += [name for name, _ in call.words]
        for block in family.code.blocks:
            names += _block_names(block, symbols.prefix)
            stem = block_stem(block, symbols.prefix).upper()
            names += dict.fromkeys(f"{stem}_{each}" for constant in block.constants for each in constant.enumerators)
        for name in names:
            if name in taken or symbols.claim(family, name) != name:
                raise fault(f"the C name {name} would have two meanings; rename the family or an axis", family.location)


def _capacity(calls: Iterable[CCall], codes: Sequence[Code]) -> Capacity:
    interfaces = {shader.module.interface for call in calls for shader in call.tables.shaders}
    blocks = [block for code in codes for block in code.blocks]
    push_bytes = [*map(push_size, blocks), *(each.push_constants.size for each in interfaces)]
    return Capacity(
        max(call.operation.dispatches for call in calls),
        max(4, *(len(call.signature.tensors) + 1 for call in calls), *(len(each.bindings) for each in interfaces)),
        -(-max([128, *push_bytes]) // 4),
        FIRST_CONSTANT_ID + max((len(block.all_constants) for block in blocks), default=0),
        max(1, *(len(call.choices) for call in calls)),
    )


def _code_files(
    code: Code, call: CCall | None, symbols: Symbols, render: Render, shown_name: Callable[[Path], str]
) -> Iterator[tuple[str, bytes, Location]]:
    prefix = symbols.prefix
    header = _file_name(code, "planner.h", prefix)
    declarations = render(
        "plan/code.h",
        code=code,
        f=call,
        guard=header.upper().replace(".", "_"),
        blocks=[c_block(block, symbols) for block in code.blocks],
        used_headers=[_file_name(used, "planner.h", prefix) for used in code.uses],
        own_headers=[_file_name(code, file.path.name, prefix) for file in code.files if file.path.suffix == ".h"],
    )
    yield header, declarations, code.location
    if call:
        fills, numbers = ([], []) if call.has_plan else push_fills(call)
        yield (
            f"{call.stem}_call.c",
            render("plan/call.c", code=code, f=call, fills=fills, fill_numbers=numbers),
            code.location,
        )
    if call and call.tables.family.fusion:
        yield (
            _file_name(code, "plan.c", prefix),
            render("plan/fused.c", **fused_plan_variables(call, prefix)),
            code.location,
        )
    elif call:
        check_bindings(call.tables.built)
    if call and code.files:
        check_blocks(call.tables.built)
    written_for = _written_for(code.files, call) if call and code.files else None
    for file in code.files:
        text = _renamed(file.text, written_for, identifier(code.name)) if written_for else file.text
        shown = shown_name(file.path)
        lines = [banner(shown), *[f'#include "{header}"'] * (file.path.suffix == ".c"), f"#line 1 {c_string(shown)}"]
        content = "\n".join([*lines, with_prefix(text, prefix).rstrip(), ""])
        yield _file_name(code, file.path.name, prefix), glsl.encode(content), file.location


def _written_for(files: Sequence[SourceFile], call: CCall) -> str:
    """The family whose names the files use. It is another one where this one extends it."""
    text = "\n".join(file.text for file in files)
    own = identifier(call.name)
    named = _CALL_TYPE.findall(text)
    family = own if own in named or not named else named[0]
    for word in ("plan", "sizes")[: 1 + (call.plan_has_shapes and bool(call.signature.results))]:
        if not re.search(rf"\bvkgen_{family}_{word}\b", text):
            raise fault(f"none of the plan's files defines vkgen_{own}_{word}", files[0].location)
    return family


def _renamed(text: str, old: str, new: str) -> str:
    text = re.sub(rf"\bvkgen_{old}(?=_)", f"vkgen_{new}", text)
    return re.sub(rf"\bVKGEN_{old.upper()}(?=_)", f"VKGEN_{new.upper()}", text)
