"""What a glslc command line asks for."""

import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from vkgen.errors import Diagnostic, Location, Report, fault, plural
from vkgen.importing.log import Command
from vkgen.project.inputs import display
from vkgen.project.settings import MACRO_PATTERN, TARGETS
from vkgen.spec.names import check_file_name, identifier
from vkgen.spec.templates import STAGE_NAMES, stage_of

_LEVELS = {"-O": "performance", "-Os": "size", "-O0": "none"}
_STAGES = STAGE_NAMES | {"tesscontrol": "tesc", "tesseval": "tese"}
_SPIRV_OF_TARGET = dict(zip(TARGETS, ("spv1.0", "spv1.3", "spv1.5", "spv1.6", "spv1.6"), strict=True))
_NO_MODULE = ("-E", "-M", "-MM", "--version", "--help", "-h", "--show-limits")
_WITHOUT_EFFECT = re.compile(r"-c|-w|-MD|-M[FT].*|-x ?glsl|-fentry-point=main|-mfmt=bin")
# These take the next word, or words: a binding base may have a stage before its number.
_WITH_VALUE = re.compile(r"-[oIDx]|-M[FT]|-flimit-file|-f\w+-binding-base|-fresource-set-binding")
# Without these a module does the same. Any other flag may change that.
_HARMLESS = {
    "-g": "build with --debug",
    "-Werror": "build with --werror",
    "-mfmt": "the modules are written as binaries",
}


@dataclass(frozen=True)
class Compile:
    """One module of the existing build."""

    name: str
    source: Path
    include_paths: tuple[Path, ...]
    settings: Mapping[str, str]  # target, optimize, and the stage if the command gives it
    macros: Mapping[str, str]
    output: Path
    location: Location = field(compare=False)


def read_compiles(commands: Iterable[Command], report: Report, dropped: Collection[str] = ()) -> list[Compile]:
    """`dropped` names the flags that the user can do without."""
    by_output: dict[Path, Compile] = {}
    lost: dict[str, list[Location]] = {}
    for command in commands:
        with report.collect():
            for each in _compiles(command, lost):
                if (first := by_output.setdefault(each.output, each)) != each:
                    message = f"{first.location} writes {display(each.output)} too, with other arguments; keep one"
                    raise fault(message, each.location)
    for flag, places in lost.items():
        name, message = re.split("[ =]", flag)[0], f"cannot carry over {flag}, in {plural(len(places), 'command')}"
        if name in _HARMLESS:
            report.add(Diagnostic(f"{message}; {_HARMLESS[name]}", places[0], "warning"))
        elif name not in dropped and flag not in dropped:
            advice = f"if they do not need it, or once their source says the same, import with --drop={name}"
            report.error(f"{message}; the modules may differ", places[0], advice)
    return _with_distinct_names(list(by_output.values()), report)


def _options(words: list[str]) -> Iterator[tuple[str, str]]:
    """Each option with its value, and each file with an empty option."""
    words.reverse()
    while words:
        word = words.pop()
        if redirect := re.fullmatch(r"([12&]?)[<>]+(.*)", word):
            target = redirect[2] or (words.pop() if words else "")
            yield from [(">", target)] if redirect[1] in ("", "1") and ">" in word else []
        elif _WITH_VALUE.fullmatch(word) and words:
            values = [words.pop()]
            while "binding" in word and words and words[-1].isdigit():
                values.append(words.pop())
            yield word, " ".join(values)
        elif word[:2] in ("-o", "-I", "-D"):
            yield word[:2], word[2:]
        else:
            yield (word, "") if word.startswith("-") else ("", word)


def _compiles(command: Command, lost: dict[str, list[Location]]) -> Iterator[Compile]:
    def path(text: str) -> Path:
        return Path(os.path.abspath(command.folder / text.replace("\\", "/")))

    location, options = command.location, list(_options(list(command.arguments)))
    given = dict(options)
    output = given.get(">", "-") if given.get("-o") == "-" else given.get("-o")
    sources = [text for option, text in options if not option]
    is_command = output or any(stage_of(each) for each in sources) or "-c" in given
    if not is_command or output in ("-", "/dev/null") or any(option in given for option in _NO_MODULE):
        return  # prose, or a probe of the compiler
    if not sources or (len(sources) > 1 and (output or "-c" not in given)):
        found = f"found {', '.join(sources[:4])}" if sources else "found none"
        raise fault(f"expected one source file in this command, {found}", location)
    settings, macros, others = _settings(options, location)
    for flag in others:
        lost.setdefault(flag, []).append(location)
    include_paths = tuple(dict.fromkeys(path(text) for option, text in options if option == "-I"))
    for source in map(path, sources):
        written = path(output or (source.name.removesuffix(".glsl") + ".spv" if "-c" in given else "a.spv"))
        yield Compile(written.stem, source, include_paths, settings, macros, written, location)


def _settings(options: list[tuple[str, str]], location: Location) -> tuple[dict[str, str], dict[str, str], list[str]]:
    """The settings, the macros, and the flags that are neither."""
    settings, macros, others = {"target": "vulkan1.0", "optimize": "none"}, {}, []
    for option, text in options:
        flag, _, value = option.partition("=")
        if option == "-D":
            name, _, value = text.partition("=")
            if not re.fullmatch(MACRO_PATTERN, name):
                raise fault(f"'{name}' is not a name for a macro", location)
            macros[name] = value.strip()
        elif option in _LEVELS:
            settings["optimize"] = _LEVELS[option]
        elif flag == "--target-env" and value in (*TARGETS, "vulkan"):
            settings["target"] = value if value in TARGETS else TARGETS[0]
        elif flag == "-fshader-stage" and value in _STAGES:
            settings["stage"] = _STAGES[value]
        elif option not in ("", "-o", "-I", ">") and not _WITHOUT_EFFECT.fullmatch(f"{option} {text}".strip()):
            others.append(f"{option} {text}".strip())
    implied = f"--target-spv={_SPIRV_OF_TARGET[settings['target']]}"
    return settings, macros, [flag for flag in others if flag != implied]


def _with_distinct_names(compiles: list[Compile], report: Report) -> list[Compile]:
    """Outputs of one name in several folders take as many of those folders' names as tell them apart."""
    namesakes: dict[str, list[Compile]] = {}
    for each in compiles:
        namesakes.setdefault(identifier(each.name), []).append(each)
    names: dict[Path, str] = {}
    for group in (group for group in namesakes.values() if len(group) > 1):
        for depth in range(1, max(len(each.output.parts) for each in group)):
            longer = {each.output: "_".join([*each.output.parent.parts[1:][-depth:], each.name]) for each in group}
            if len({identifier(name) for name in longer.values()}) == len(group):
                message = f"{len(group)} outputs are named {group[0].name}; they take their folders' names too"
                report.add(Diagnostic(f"{message}, as in {longer[group[0].output]}", group[0].location, "warning"))
                names |= longer
                break
        else:
            message = f"{display(group[1].output)} and {display(group[0].output)} would be one name in C; rename one"
            report.error(message, group[1].location)
    compiles = [replace(each, name=names.get(each.output, each.name)) for each in compiles]
    for each in compiles:
        with report.collect():
            check_file_name(each.name, "the variant name", each.location, "a variant is named for its output file")
    return compiles
