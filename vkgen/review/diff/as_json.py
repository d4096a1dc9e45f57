"""A review as JSON, with nothing left out."""

import json

from vkgen.review.diff.review import Change, Hunk, Review


def render(review: Review) -> str:
    document: dict[str, object] = {
        "old": review.old,
        "new": review.new,
        "notes": review.notes,
        "changed": review.has_changes,
        "breaking": list(map(_change, review.breaking)),
        "other": list(map(_change, review.other)),
        "added": review.added.names,
        "removed": review.removed.names,
        "renamed": [{"old": old, "new": new} for old, new in review.renamed],
        "binaries_changed": [{"name": name, "old_size": old, "new_size": new} for name, old, new in review.sizes],
        "no_effect_on_binaries": review.unaffected.names,
        "hunks": list(map(_hunk, review.hunks)),
    }
    if costs := review.costs:
        changes = list(map(_change, costs.changes))
        document["stats"] = {"device": costs.device, "changes": changes, "variants": costs.figures}
    return json.dumps(document, indent=2)


def _change(change: Change) -> dict[str, object]:
    return {"kind": change.kind, "details": change.details, "variants": change.reach.names}


def _hunk(hunk: Hunk) -> dict[str, object]:
    return {
        "file": hunk.location.file,
        "line": hunk.location.line or None,
        "reach": hunk.reach.describe(),
        "variants": hunk.reach.names,
        "binaries_changed": hunk.rebuilt.names,
        "forms": [
            {"example": form.example, **form.edit._asdict(), "variants": form.reach.names} for form in hunk.forms
        ],
    }
