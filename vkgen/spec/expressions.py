"""The Jinja that decides which variants exist, what they are called and which file they come from."""

from collections.abc import Callable, Mapping
from typing import Any

from vkgen.errors import fault
from vkgen.spec.filters import spell_axes
from vkgen.spec.model import Family, Located
from vkgen.spec.variables import Variables

Axes = Mapping[str, str]
Switches = Mapping[str, Callable[[str], bool]]  # the functions that ask about the build, and not about the variant


class Expressions:
    def __init__(self, family: Family, switches: Switches) -> None:
        self._variables, self._switches = Variables(family), switches
        self._compiled: dict[tuple[str, str], Callable[[Mapping[str, Any]], Any]] = {}
        self._sandbox: Any = None
        self.found_off: dict[str, None] = {}  # the switches that the last condition asked for in vain

    def holds(self, condition: Located, axes: Axes) -> bool:
        self.found_off = {}
        return bool(self._run("when", condition, axes))

    def text(self, key: str, source: Located, axes: Axes) -> str:
        return str(self._run(key, source, axes) if "{" in source.text else source.text).strip()

    def _run(self, key: str, source: Located, axes: Axes) -> Any:
        known, notes = self._variables.of(axes), []
        try:
            run = self._compiled.get((key, source.text)) or self._compile(key, source.text)
            notes.append("for " + spell_axes({axis: [value] for axis, value in axes.items()}))
            self._sandbox.start_variant()
            return bool(run(known)) if key == "when" else run(known)
        except Exception as error:  # a template's code can raise anything
            from vkgen.project.sandbox import explain

            cause = explain(error, [*known, *self._switches])
            raise fault(f"in '{key}': {cause}", source.location, *(notes if axes else [])) from None

    def _compile(self, key: str, source: str) -> Callable[[Mapping[str, Any]], Any]:
        if self._sandbox is None:
            from vkgen.project.sandbox import Sandbox  # Jinja is slow to import, and most families need none here

            self._sandbox = Sandbox()
            self._sandbox.globals |= {name: self._recording(name) for name in self._switches}
        text = source.strip()
        if key == "when":
            bare = text[2:-2] if text.startswith("{{") and text.endswith("}}") else text
            self._compiled[key, source] = self._sandbox.compile_expression(bare, False)
        else:
            self._compiled[key, source] = self._sandbox.from_string(text).render
        return self._compiled[key, source]

    def _recording(self, function: str) -> Callable[[str], bool]:
        def ask(name: str) -> bool:
            if not (answer := self._switches[function](str(name))):
                self.found_off[f'{function}("{name}")'] = None
            return answer

        return ask
