"""Mends glslang's casts to 8- and 16-bit types that have their storage extension but no arithmetic one.

glslang makes such a cast in two steps, through the 32-bit type, and forgets to convert in the first. For
`float16_t(5)` it reads the integer's bytes, and whatever lies beside them in memory, as a float. For `float16_t(i)` it
writes SPIR-V that is not valid. Spelled `float16_t(float(5))`, both are right and need no further device feature.
A module without the fault keeps glslc's bytes.
"""

import re
import struct
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, Protocol

from vkgen.compiler.model import CompileJob
from vkgen.render import glsl
from vkgen.spirv.grammar import Op

_STORAGE_EXTENSIONS = "bit_storage"  # the end of both their names


class _Narrow(NamedTuple):
    family: str  # as the extensions spell it
    wide: str  # the 32-bit type of the same shape


_TYPES = {
    f"{scalar}{bits}_t" if size == 1 else f"{letter}{bits}vec{size}": _Narrow(
        f"{scalar.removeprefix('u')}{bits}", scalar if size == 1 else f"{letter.strip('f')}vec{size}"
    )
    for scalar, letter, widths in (("float", "f", [16]), ("int", "i", [8, 16]), ("uint", "u", [8, 16]))
    for bits in widths
    for size in (1, 2, 3, 4)
}
_ARITHMETIC_EXTENSIONS = {
    family: {
        "GL_NV_gpu_shader5",
        "GL_EXT_shader_explicit_arithmetic_types",
        f"GL_EXT_shader_explicit_arithmetic_types_{family}",
        f"GL_EXT_shader_subgroup_extended_types_{family}",
        *others,
    }
    for family, *others in (["int8"], ["int16", "GL_AMD_gpu_shader_int16"], ["float16", "GL_AMD_gpu_shader_half_float"])
}
_FLOAT_LITERAL = re.compile(r"[-+\s]*(\d+\.\d*|\.\d+|\d+(?=[eE]))([eE][-+]?\d+)?[fF]?\s*")
_INT_LITERAL = re.compile(r"[-+\s]*(\d+|0[xX][0-9a-fA-F]+)[uU]?\s*")


def _search(words: int, opcode: int, rest: bytes) -> re.Pattern[bytes]:
    return re.compile(re.escape(struct.pack("<2H", opcode, words)) + b"(?=%s)" % rest, re.DOTALL)


# Every module is searched, so as bytes and not instruction by instruction. A false match costs only time.
_NARROW_INT = _search(4, Op.TypeInt, rb"(....)[\x08\x10]\0\0\0")
_NARROW_FLOAT = _search(3, Op.TypeFloat, rb"(....)\x10\0\0\0")
_VECTOR = _search(4, Op.TypeVector, b"(....)(....)")
_CONVERSIONS = [_search(4, opcode, b"(....)....(....)") for opcode in (Op.UConvert, Op.SConvert, Op.FConvert)]
_CONSTANTS = [
    _search(words, opcode, b"....(....)")
    for opcode, lengths in [
        (Op.Constant, [4]),
        (Op.ConstantComposite, [5, 6, 7]),
        (Op.ConstantCompositeReplicateEXT, [4]),
    ]
    for words in lengths
]
_FIRST_TAG = 7_654_320  # a float holds it and its successors exactly


class Compiler(Protocol):
    def preprocess(self, job: CompileJob) -> str: ...

    def compile(self, job: CompileJob, optimize: str) -> tuple[bytes, str]: ...


class _Cast(NamedTuple):
    start: int  # offsets, around the argument
    end: int
    wide: str


def may_occur_in(job: CompileJob) -> bool:
    return any(_STORAGE_EXTENSIONS in text for text in (job.text, *job.includes.values()))


def narrows_a_constant(plain: bytes) -> bool:
    """Whether an unoptimised module may have the fault. With arithmetic, glslang would have folded the conversion."""
    operands = _narrowed(plain, _NARROW_INT, _NARROW_FLOAT)
    return bool(operands) and any(operands.intersection(each.findall(plain)) for each in _CONSTANTS)


def narrows_an_integer(plain: bytes) -> bool:
    return bool(_narrowed(plain, _NARROW_INT))


def _narrowed(plain: bytes, *declarations: re.Pattern[bytes]) -> set[bytes]:
    """The ids of what a module with a storage extension converts to these types, or to vectors of them."""
    if _STORAGE_EXTENSIONS.encode() not in plain:
        return set()
    narrow = {id for declaration in declarations for id in declaration.findall(plain)}
    narrow |= {vector for vector, component in _VECTOR.findall(plain) if component in narrow}
    return {operand for each in _CONVERSIONS for type, operand in each.findall(plain) if type in narrow}


def mend_constants(compiler: Compiler, job: CompileJob) -> CompileJob | None:
    """The job with its casts of constants spelled out, or None if it needs none.

    The compiler itself says which arguments are constant: each gets a sum that it can fold only then. The faulty
    module is never consulted, as its bytes differ from run to run.
    """
    text = compiler.preprocess(job)
    tags = {cast: _FIRST_TAG + 2 * number for number, cast in enumerate(_doubtful_casts(text))}
    if not tags:
        return None

    def tagging(cast: _Cast) -> tuple[str, str]:
        return f"{cast.wide}({tags[cast]} + int({cast.wide}(", f") == {cast.wide}(0) || true))"

    module, _ = compiler.compile(_with_text(job, _wrapped(text, tags, tagging)), "none")
    constant = [cast for cast, tag in tags.items() if struct.pack("<f" if _is_float(cast) else "<I", tag + 1) in module]
    return _with_text(job, _wrapped(text, constant, lambda cast: (f"{cast.wide}(", ")"))) if constant else None


def mend_all(compiler: Compiler, job: CompileJob) -> CompileJob | None:
    """For a module that is not valid: the job with all its casts spelled out, or None if it has none."""
    text = compiler.preprocess(job)
    # After a comma it is no specialization constant, which cannot be narrowed either.
    mended = _wrapped(text, _doubtful_casts(text), lambda cast: (f"(0, {cast.wide}(", "))"))
    return _with_text(job, mended) if mended != text else None


def _with_text(job: CompileJob, preprocessed: str) -> CompileJob:
    return job._replace(text=preprocessed, includes={})


def _wrapped(text: str, casts: Iterable[_Cast], wrapping: Callable[[_Cast], tuple[str, str]]) -> str:
    insertions = [insertion for cast in casts for insertion in zip((cast.start, cast.end), wrapping(cast), strict=True)]
    pieces, copied = [], 0
    for offset, inserted in sorted(insertions):
        pieces += [text[copied:offset], inserted]
        copied = offset
    return "".join([*pieces, text[copied:]])


def _is_float(cast: _Cast) -> bool:
    return cast.wide.startswith(("float", "vec"))


def _doubtful_casts(text: str) -> Iterator[_Cast]:
    """In preprocessed text, the casts without arithmetic, but for those of a literal that needs no converting."""
    switches = [each for each in glsl.directives(text) if each.word == "extension"][::-1]
    enabled: set[str] = set()
    open_brackets: list[tuple[int, str | None]] = []  # where the argument starts, and the wide type if it is a cast's
    previous = ""
    for token in glsl.token_matches(text):
        if token[0] == "(":
            while switches and switches[-1].start < token.start():
                name, *_, behaviour = glsl.tokens(switches.pop().rest)
                (enabled.discard if behaviour == "disable" else enabled.add)(name)
            narrow = _TYPES.get(previous)
            lacks_arithmetic = narrow and enabled.isdisjoint(_ARITHMETIC_EXTENSIONS[narrow.family])
            open_brackets.append((token.end(), narrow.wide if narrow and lacks_arithmetic else None))
        elif token[0] == ")" and open_brackets:
            start, wide = open_brackets.pop()
            if wide:
                cast = _Cast(start, token.start(), wide)
                if not (_FLOAT_LITERAL if _is_float(cast) else _INT_LITERAL).fullmatch(text, start, cast.end):
                    yield cast
        previous = token[0]
