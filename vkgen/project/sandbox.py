"""Jinja's sandbox, made strict, repeatable and bounded. All Jinja in a project runs here."""

import functools
import re
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, MutableMapping, Sized
from typing import Any

from jinja2 import BaseLoader, StrictUndefined, Template, TemplateError, TemplateSyntaxError, Undefined, nodes
from jinja2.runtime import Context
from jinja2.sandbox import SandboxedEnvironment
from jinja2.utils import missing
from jinja2.visitor import NodeTransformer

from vkgen.errors import suggest

# For one variant.
MOST_STEPS = 250_000  # loop passes and calls
MOST_CHARACTERS = 16_000_000  # of text built or read, whether or not it is kept
MOST_SECONDS = 5  # of processor time, for the work that neither count sees, such as searching a long list
_MOST_BITS = 4096
_STEPS_PER_INCLUDE = 20
_CHARACTERS_PER_FIELD = 32  # in a mapping that is no dict, and notes what is read of it

_WIDTH_TAKERS = {"batch", "center", "expandtabs", "indent", "ljust", "rjust", "round", "slice", "to_bytes", "zfill"}
_MULTIPLIERS = {"expandtabs", "indent", "join", "replace", "translate", "wordwrap"}
_FORMATTERS = {"format", "format_map"}
_HUGE_FIELD = re.compile(r"%(\([^)]*\))?[-#0 +]*(\d*\.)?(\*|\d{5})|\{[^{}]*:[^{}]*(\{|\d{5})")
_COLLECTIONS = (list, tuple, dict)


class LimitError(TemplateError):
    """A template that runs away."""


class _Undefined(StrictUndefined):
    __slots__ = ()

    @property
    def _undefined_message(self) -> str:
        owner, name = self._undefined_obj, self._undefined_name
        if self._undefined_hint or owner is missing or not isinstance(name, str):
            return super()._undefined_message
        known = owner if isinstance(owner, Mapping) else getattr(owner, "__dict__", {})
        subject = f"'{owner}'" if isinstance(owner, str) else "it"
        return f"{subject} has no '{name}'{suggest(name, [key for key in map(str, known) if key[:1] != '_'])}"

    def __repr__(self) -> str:  # as in `{{ [typo] }}`
        self._fail_with_undefined_error()


class _Meter(NodeTransformer):
    """Sends what loops, `~` and literals produce through the sandbox's accounts."""

    def visit_For(self, node: nodes.For) -> nodes.Node:
        self.generic_visit(node)
        text = sum(len(data.data) for data in node.find_all(nodes.TemplateData))
        node.iter = _through("metered loop", node.iter, nodes.Const(text))
        return node

    def visit_Concat(self, node: nodes.Expr) -> nodes.Node:
        self.generic_visit(node)
        return _through("metered", node)

    def visit_List(self, node: nodes.List | nodes.Tuple | nodes.Dict) -> nodes.Node:
        return node if getattr(node, "ctx", "load") != "load" else self.visit_Concat(node)

    visit_Tuple = visit_Dict = visit_List


def _through(filter_name: str, node: nodes.Node, *arguments: nodes.Expr) -> nodes.Expr:
    return nodes.Filter(node, filter_name, list(arguments), [], None, None, lineno=node.lineno)


class Sandbox(SandboxedEnvironment):
    intercepted_binops = frozenset(["+", "*", "**", "%"])

    def __init__(self, loader: BaseLoader | None = None) -> None:
        super().__init__(
            loader=loader,
            undefined=_Undefined,
            extensions=["jinja2.ext.do", "jinja2.ext.loopcontrols"],
            trim_blocks=True,
            lstrip_blocks=True,
            keep_trailing_newline=True,
            finalize=self._printed,
            optimized=False,
            auto_reload=False,
            cache_size=-1,
        )
        # Random text would make builds differ; the others serve HTML, and can multiply text without bound.
        del self.globals["lipsum"]
        for name in ("random", "urlize", "pprint", "tojson"):
            del self.filters[name]
        self.filters = {name: self._bounded(name, function) for name, function in self.filters.items()}
        self.filters |= {"metered": self._metered, "metered loop": self._metered_loop}
        self.globals["range"] = self._range
        self.start_variant()

    def start_variant(self) -> None:
        self._steps = self._characters = 0
        self._deadline = time.thread_time() + MOST_SECONDS

    def rewrite(self, tree: nodes.Template, name: str | None) -> None:
        _Meter().visit(tree)

    def compile(  # type: ignore[override]
        self, source: str | nodes.Template, name: str | None = None, filename: str | None = None, **options: Any
    ) -> Any:
        tree = self.parse(source, name, filename) if isinstance(source, str) else source
        self.rewrite(tree, name)
        tree.set_environment(self)
        return super().compile(tree, name, filename, **options)

    def make_globals(self, d: MutableMapping[str, Any] | None) -> MutableMapping[str, Any]:
        """Jinja's own is a ChainMap, which takes long to copy for each render and import."""
        return self.globals | dict(d) if d else self.globals

    def get_template(self, *args: Any, **kwargs: Any) -> Template:
        self._spend(0, _STEPS_PER_INCLUDE)
        return super().get_template(*args, **kwargs)

    def _spend(self, characters: int, steps: int = 0) -> None:
        self._characters += characters
        self._steps += steps
        if steps and self._steps % 256 == 0 and time.thread_time() > self._deadline:
            raise LimitError(f"the template runs longer than the limit of {MOST_SECONDS} seconds for one variant")
        if self._characters > MOST_CHARACTERS:
            raise LimitError(
                f"the template builds more than the limit of {MOST_CHARACTERS:,} characters for one variant"
            )
        if self._steps > MOST_STEPS:
            raise LimitError(
                f"the template runs more than the limit of {MOST_STEPS:,} loop passes and calls for one variant"
            )

    def _metered(self, value: Any) -> Any:
        """Charges for the value as if it were printed. A list that holds another twice pays for it twice."""
        if isinstance(value, (str, bytes, range)):
            self._spend(len(value))
        elif isinstance(value, _COLLECTIONS):
            self._spend(8 * len(value))
            for item in value.values() if isinstance(value, dict) else value:
                self._metered(item)
        elif isinstance(value, Mapping):
            self._spend(_extent(value))
        return value

    def _range(self, *bounds: int) -> range:
        numbers = range(*bounds)
        if numbers[MOST_STEPS:]:
            raise LimitError(f"the range is longer than the limit of {MOST_STEPS:,} loop passes")
        self._spend(len(numbers))
        return numbers

    def _metered_loop(self, items: Iterable[Any], text_per_pass: int) -> Iterator[Any]:
        for item in items:
            self._spend(text_per_pass, 1)
            yield item

    def _printed(self, value: Any) -> Any:
        if isinstance(value, str):
            self._spend(len(value))
            return value
        if isinstance(value, bool):
            return "true" if value else "false"
        if isinstance(value, (int, float, Undefined, *_COLLECTIONS)):
            return self._metered(value)
        # Python's text for anything else is no GLSL, and can hold an address that differs from run to run.
        if value is None:
            raise TemplateError("this expression has no value (None); to call a function for its effect, use {% do %}")
        kind = "a function that is not called" if callable(value) else f"a {type(value).__name__}"
        raise TemplateError(f"cannot print {kind}")

    def _check_growth(self, name: str, values: Iterable[Any]) -> None:
        """Charges beforehand for a call whose result can be far larger than its arguments."""
        values = list(values)
        if name in _FORMATTERS and any(isinstance(value, str) and _HUGE_FIELD.search(value) for value in values[:2]):
            raise LimitError("a format's field width must be a number under 10,000")
        widths = [abs(value) for value in values if isinstance(value, int)] if name in _WIDTH_TAKERS else []
        self._spend(sum(widths) * (8 if name in ("batch", "slice") else 1000 if name == "round" else 1))
        if name in _MULTIPLIERS | _FORMATTERS:
            longest, next_longest, *_ = sorted([0, 0, *widths, *map(_extent, values)], reverse=True)
            if longest * next_longest > 16 * MOST_CHARACTERS:
                self._spend(longest * next_longest)

    def _bounded(self, name: str, function: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(function)
        def bounded(*args: Any, **kwargs: Any) -> Any:
            values = [list(arg) if isinstance(arg, Iterator) else arg for arg in args]
            self._spend(sum(map(_extent, values)), 1)
            self._check_growth(name, [*values, *kwargs.values()])
            return self._metered(function(*values, **kwargs))

        return bounded

    def call(__self, __context: Context, __obj: Any, *args: Any, **kwargs: Any) -> Any:
        owner = getattr(getattr(__obj, "__wrapped__", __obj), "__self__", None)
        __self._spend(len(owner) // 4 if isinstance(owner, (str, *_COLLECTIONS)) else 0, 1)
        if isinstance(owner, (str, bytes, int, *_COLLECTIONS)):
            args = tuple(list(arg) if isinstance(arg, Iterator) else __self._metered(arg) for arg in args)
            __self._check_growth(__obj.__name__, [owner, *args, *kwargs.values()])
        return __self._metered(super().call(__context, __obj, *args, **kwargs))

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        if isinstance(left, int) and isinstance(right, int):
            # A power is judged beforehand, by the least that it can be.
            is_huge = operator == "**" and (left.bit_length() - 1) * right >= _MOST_BITS and abs(left) > 1
            result = 0 if is_huge else super().call_binop(context, operator, left, right)
            if is_huge or (isinstance(result, int) and result.bit_length() > _MOST_BITS):
                raise LimitError(f"a number grows past the limit of {_MOST_BITS} bits")
            return result
        if operator == "*" and (isinstance(left, int) or isinstance(right, int)):
            count, repeated = (left, right) if isinstance(left, int) else (right, left)
            self._spend(max(count, 0) * _extent(repeated))
        elif operator == "%":
            self._check_growth("format", [left, right])
        return self._metered(super().call_binop(context, operator, left, right))


def _extent(value: Any) -> int:
    if isinstance(value, str):
        return len(value)
    if isinstance(value, _COLLECTIONS):
        return 8 * len(value) + sum(map(_extent, value.values() if isinstance(value, dict) else value))
    if not isinstance(value, Sized) or isinstance(value, (Undefined, Context)):
        return 0
    return len(value) * (_CHARACTERS_PER_FIELD if isinstance(value, Mapping) else 1)


def explain(error: Exception, variables: Iterable[str]) -> str:
    """The message for anything that a template's code raised."""
    if isinstance(error, RecursionError):
        return "the template nests too deeply; does a macro, include or import lead back to itself?"
    if isinstance(error, TemplateSyntaxError):
        return str(error.message)
    if undefined := re.fullmatch(r"'(\w+)' is undefined", str(error)):
        return f"{error}{suggest(undefined[1], variables)}"
    return str(error) or type(error).__name__
