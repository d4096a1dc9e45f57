"""Identifiers and literals in the generated C."""

import array
import copy
import re
from collections.abc import Container, Iterable

from vkgen.errors import fault
from vkgen.spec.model import Family
from vkgen.spec.names import identifier

# Keywords of C and C++, and macros that compilers or their usual headers define.
_RESERVED = re.compile(
    r"""alignas|alignof|and|and_eq|asm|auto|bitand|bitor|bool|break|case|catch|char|class|co_await|co_return|co_yield
    |compl|concept|const|const_cast|consteval|constexpr|constinit|continue|decltype|default|delete|do|double
    |dynamic_cast|else|enum|explicit|export|extern|false|float|for|friend|goto|if|inline|int|long|mutable|namespace
    |new|noexcept|not|not_eq|nullptr|operator|or|or_eq|private|protected|public|register|reinterpret_cast|requires
    |restrict|return|short|signed|sizeof|static|static_assert|static_cast|struct|switch|template|this|thread_local
    |throw|true|try|typedef|typeid|typename|typeof|typeof_unqual|union|unsigned|using|virtual|void|volatile|while
    |xor|xor_eq|NULL|errno|linux|unix|near|far|small|interface|i386
    |(size|wchar|u?int[0-9]+|char[0-9]+)_t|_[A-Z][a-z]+|_[A-Z0-9]*_\w*|_LP64|_WIN(32|64)
    |(VK|VKAPI|STD_VIDEO|VULKAN|vulkan_video)_\w+
    |(U?INT(_LEAST|_FAST)?[0-9]+|U?INT(PTR|MAX)?|R?SIZE|PTRDIFF|WCHAR|WINT|SIG_ATOMIC|FLT|DBL)_(MIN|MAX|WIDTH)
    |NDEBUG|EOF|EXIT_(FAILURE|SUCCESS)|MB_CUR_MAX|RAND_MAX|(BIG|LITTLE|PDP)_ENDIAN|BYTE_ORDER|FD_SETSIZE|NFDBITS
    |W(CONTINUED|EXITED|NOHANG|NOWAIT|STOPPED|UNTRACED)
    |INFINITY|NAN|SNAN\w*|HUGE_VAL\w*|MAXFLOAT|MATH_ERR(NO|EXCEPT)|math_errhandling
    |FP_([IL]LOGB(0|NAN)|INFINITE|INT_[A-Z]+|NAN|(SUB)?NORMAL|ZERO|FAST_FMA[FL]?)
    |M_(E|LN2|LN10|LOG2E|LOG10E|PI|PI_[24]|[12]_PI|2_SQRTPI|SQRT2|SQRT1_2)(l|f[0-9]*x?)?""",
    re.VERBOSE,
)
_WORDS_PER_LINE = 8
_WORD_WIDTH = len("0x00000000, ")


def with_prefix(text: str, prefix: str) -> str:
    """C that is written with vkgen's own prefix, under the project's."""
    return re.sub(r"\bVKGEN(?=_)", prefix.upper(), re.sub(r"\bvkgen(?=_|\.h\b)", prefix, text))


def feature_enumerator(feature: str) -> str:
    """`storageBuffer16BitAccess` is `STORAGE_BUFFER_16BIT_ACCESS`."""
    words = re.sub(r"(\d+)Bit", r"_\1bit", feature)
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", words).upper()


def c_string(text: str) -> str:
    return '"' + re.sub(rb'[^ -~]|["\\?]', lambda match: b"\\%03o" % match[0][0], text.encode()).decode() + '"'


def c_words(spirv: bytes) -> bytearray:
    """A module as the lines of a `uint32_t` array, with no Python loop over its words."""
    words = array.array("I", spirv)
    words.byteswap()
    text = bytearray(b"0x%s,\n" % memoryview(words).hex(" ", 4).encode().replace(b" ", b", 0x"))
    line = _WORDS_PER_LINE * _WORD_WIDTH
    text[line - 1 :: line] = b"\n" * (len(text) // line)
    return text


def _clash(name: str, source: str, family: Family) -> Exception:
    return fault(f"the C name {name} is also needed by {source}; rename the family or the axis", family.location)


class Symbols:
    """The library's C names. Within a family a clash gets a trailing `_`; between families it is an error."""

    def __init__(self, prefix: str, fixed: Iterable[str]) -> None:
        self.prefix, self._start = prefix, f"{prefix.lower()}_"
        self._owners: dict[str, Family | None] = dict.fromkeys(fixed)
        self._optional: set[str] = set()
        self._views: dict[str, Symbols] = {}
        self.asked: set[str] = set()  # every name that was taken, or looked for, through this object

    def of(self, family: Family) -> "Symbols":
        """The same names, with the family's own `asked`."""
        if family.name not in self._views:
            self._views[family.name] = copy.copy(self)
            self._views[family.name].asked = set()
        return self._views[family.name]

    def members(self, names: Iterable[str], beside: Container[str] = ()) -> dict[str, str]:
        """For the members of one struct: each name as it is, or with a trailing `_` where C would object.

        `beside` has vkgen's own names in the same scope.
        """
        names = list(names)
        chosen: dict[str, str] = {}
        for name in names:
            spelled = re.sub(r"\W", "_", name)
            spelled += "_" * bool(_RESERVED.fullmatch(spelled))
            while (
                self._is_taken(spelled)
                or spelled in beside
                or spelled in chosen.values()
                or (spelled != name and spelled in names)
            ):
                spelled += "_"
            chosen[name] = spelled
        return chosen

    def _is_taken(self, name: str) -> bool:
        if name.lower().startswith(self._start):  # else it is free in any project
            self.asked.add(name)
        return name in self._owners or name in self._optional

    def offer(self, name: str) -> bool:
        """Takes a name that nothing depends on, if it is free. Every family's own names must be taken by now."""
        is_free = not self._is_taken(name)
        self._optional.add(name)
        return is_free

    def free(self, name: str) -> str:
        """Takes the name, with a trailing `_` if it must."""
        while not self.offer(name):
            name += "_"
        return name

    def reserve(self, names: Iterable[str], source: str = "vkgen itself") -> None:
        """For vkgen's own names that only some libraries have."""
        for name in names:
            self.asked.add(name)
            if owner := self._owners.setdefault(name, None):
                raise _clash(name, source, owner)

    def lower(self, family: Family, *words: str) -> str:
        return self.claim(family, "_".join([self.prefix, *map(identifier, words)]))

    def upper(self, family: Family, *words: str) -> str:
        return self.claim(family, "_".join([self.prefix, *map(identifier, words)]).upper())

    def claim(self, family: Family, name: str) -> str:
        while self._owners.get(name) is family:
            name += "_"
        self.of(family).asked.add(name)
        if name in self._owners:
            owner = self._owners[name]
            source = f"the family '{owner.name}' of {owner.location.file}" if owner else "vkgen itself"
            raise _clash(name, source, family)
        self._owners[name] = family
        return name
