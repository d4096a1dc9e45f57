"""The files that change when some families do. What is needed of the others comes from the last build's shares."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple, Self

from vkgen.caching.spool import Blob, file_blob
from vkgen.caching.store import Cache
from vkgen.compiler.choice import Setup
from vkgen.emit.custom import KEY_LIST, CustomRecord
from vkgen.emit.files import Output, include_files, with_joined_files
from vkgen.emit.plan.files import joined_plan_files
from vkgen.emit.shares import Shares
from vkgen.errors import Report
from vkgen.spec.outputs import OutputFile
from vkgen.spec.project import Project

_REST = ""  # no family's name


class LastOutput(NamedTuple):
    shares: Shares
    custom: Mapping[str, CustomRecord]

    @classmethod
    def load(cls, cache: Cache, keys: Mapping[str, str]) -> Self | None:
        kept = {name: cache.load(key) for name, key in keys.items()}
        if None in kept.values():
            return None
        common, custom = kept.pop(_REST)
        return cls(Shares(kept, common), custom)


def keep_output(cache: Cache, output: Output, project: Project) -> dict[str, str]:
    """Gives the keys for `LastOutput.load`: of the project's families, and of what belongs to none."""
    keys = {family.name: cache.keep(output.shares.families[family.name]) for family in project.families}
    return keys | {_REST: cache.keep((output.shares.common, output.custom))}


def edited_output(
    part: Output, project: Project, setup: Setup, last: LastOutput, out: Path, report: Report
) -> Output | None:
    """What may differ from the files in `out`. None if the other families' files could too."""
    if not (shares := last.shares.with_part(part.shares)):
        return None
    edited = part.shares.families
    old, new = last.shares.entries(edited), shares.entries(edited)
    changes = {
        name: _changed_keys(old.get(name), new.get(name)) for name in old | new if old.get(name) != new.get(name)
    }

    def still_holds(file: OutputFile) -> CustomRecord | None:
        record = last.custom.get(file.path)
        return record if record and record.holds_for(file, changes) else None

    def module(name: str) -> Blob:
        if name in new:
            return part.module(name)
        entry = json.loads(entries[name])
        return file_blob(f"{out}/{entry['spirv']}", entry["sha256"], entry["size"])

    entries = shares.entries(shares.families)
    output = with_joined_files(Output(part.files, shares, module), project, setup, report, still_holds)
    unchanged = [f"c/{name}" for name in joined_plan_files(project.settings.prefix)]  # the outlines vouch for these
    unchanged += [
        path for path, record in last.custom.items() if output.custom.get(path, record).digest == record.digest
    ]
    for path in unchanged:
        output.files.pop(path, None)
    before, after = (
        {
            *include_files(each.shares),
            *each.custom,
            *(file for name in edited for file in each.shares.families[name].files),
        }
        for each in (last, output)
    )
    return output._replace(removed=before - after)


def _changed_keys(old: str | None, new: str | None) -> set[str]:
    one, other = (fields | {KEY_LIST: [*fields]} for fields in (json.loads(old or "{}"), json.loads(new or "{}")))
    return {key for key in one | other if repr(one.get(key, ...)) != repr(other.get(key, ...))}
