import shutil
from pathlib import Path

import pytest

from vkgen.caching.store import Cache
from vkgen.errors import ProjectError, Report
from vkgen.project.folders import PACKAGE
from vkgen.project.request import Request
from vkgen.render.native import NativeFrontEnd
from vkgen.spec.project import load_project


@pytest.fixture
def starter(project):
    """What `vkgen init --minimal` gives: the family `scale`, of four variants."""
    shutil.copytree(PACKAGE / "starter", project.root, dirs_exist_ok=True)
    return project


@pytest.fixture
def load(project, monkeypatch):
    """Reads a variant file, as the family `f`, in this process."""
    monkeypatch.chdir(project.root)

    def load(yaml, files=None):
        project.write({"variants/f.yaml": yaml, **(files or {})})
        report = Report()
        loaded = load_project(Request(Path.cwd()), report)
        report.raise_if_failed()
        return loaded

    return load


@pytest.fixture
def render(project, load):
    """A template's GLSL for each variant, without the banner and #version."""

    def render(template, yaml="", files=None):
        loaded = load(f"template: t.comp.j2\n{yaml}", {"templates/t.comp.j2": template, **(files or {})})
        sources = NativeFrontEnd(loaded, Cache(project.cache)).render(loaded.families[0])
        return [source.text.partition("#version 450\n")[2].strip() for source in sources]

    return render


@pytest.fixture
def faults():
    """The messages with which a call fails."""

    def faults(function, *args, **kwargs):
        with pytest.raises(ProjectError) as caught:
            function(*args, **kwargs)
        return [str(diagnostic).replace(" error:", "") for diagnostic in caught.value.diagnostics]

    return faults
