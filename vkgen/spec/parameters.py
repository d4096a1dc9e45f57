"""Reports the parameters that nothing reads: a misspelt one would leave a default in force, in silence."""

import difflib
import re
from collections.abc import Iterator

from vkgen.errors import Diagnostic, Report
from vkgen.spec import document
from vkgen.spec.axes import VALUE_KEYS
from vkgen.spec.document import texts_in
from vkgen.spec.model import Family
from vkgen.spec.project import Project
from vkgen.spec.reads import Reads, variables_read
from vkgen.spec.search import Search

# On a family or an axis value, every word in these keys' text counts as read; and every word in these keys' files.
_PYTHON_KEYS = ("formula", "bench", "plan_params")
_PYTHON_FILE_KEYS = ("check",)
_READ_BY_VKGEN = ("dtype", "storage", *VALUE_KEYS, *_PYTHON_KEYS, *_PYTHON_FILE_KEYS)  # the first two by tensor()
_LIKENESS = 0.75  # from which one word is taken as a slip for another


def check_parameters(project: Project, report: Report) -> None:
    for family in project.families:
        if family.variants and any(_own_parameters(family)):
            search = Search(project.root, project.settings.include_paths, project.inputs_of(family.name))
            with report.collect():
                report.add(*_unread(family, _reads(family, search.preferring(family.include_paths))))


def _own_parameters(family: Family) -> Iterator[tuple[str, document.Mapping]]:
    """Each with the mapping that it stands in. A family need not read all that it inherits."""
    owners = [(family.params, family.node.entries.get("params"))]
    owners += [(value.params, value.node) for axis in family.axes.values() for value in axis.values.values()]
    for params, node in owners:
        if isinstance(node, document.Mapping):
            for name in params:
                if node.key_locations[name].file == family.location.file and not name.startswith("x-"):
                    yield name, node


def _reads(family: Family, search: Search) -> Reads:
    owners = [family.node, *(value.node for axis in family.axes.values() for value in axis.values.values())]
    entries = [entry for owner in owners if owner for entry in owner.entries.items()]
    python = [text for key, node in entries if key in _PYTHON_KEYS for text in texts_in(node)]
    for key, node in entries:
        if key in _PYTHON_FILE_KEYS and isinstance(node, document.Scalar):
            file = search.find(node.text, family.root_of(node.location) / "_", node.location)
            python.append(file.text if file else "")
    conditions = [f"{{{{ {text} }}}}" for key, node in entries if key == "when" for text in texts_in(node)]
    templates = [
        search.find(name, family.root_of(location) / "_", location)
        for name, location in family.templates
        if name.endswith(".j2")
    ]
    reads = variables_read([*conditions, *texts_in(family.node)], templates, search)
    python += ["expr"] if family.fusion else []
    return reads._replace(names=reads.names.union(re.findall(r"\w+", " ".join(python))))


def _unread(family: Family, reads: Reads) -> Iterator[Diagnostic]:
    values = (value for axis in family.axes.values() for value in axis.values.values())
    # Without any other variable a template fails by itself, so only a slip for one of these goes unseen.
    with_default = reads.optional | reads.names & {*family.params, *(name for value in values for name in value.params)}
    reported = set()
    for name, owner in _own_parameters(family) if reads.is_whole else ():
        if name in reads.names or name in _READ_BY_VKGEN or name in reported:
            continue
        reported.add(name)
        keys = () if owner is family.node.entries.get("params") else VALUE_KEYS
        beside = {key for key, place in owner.key_locations.items() if place.file == family.location.file}
        candidates = sorted({*with_default, *keys} - beside)
        message, location = f"nothing reads the parameter '{name}'", owner.key_locations[name]
        note = f"to keep it as a remark, call it x-{name}"
        if nearest := difflib.get_close_matches(name.lower()[:200], candidates, 1, _LIKENESS):
            yield Diagnostic(f"{message}; did you mean '{nearest[0]}'?", location, notes=(note,))
        else:
            yield Diagnostic(message, location, "warning", (note,))
