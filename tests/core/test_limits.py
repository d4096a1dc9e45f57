"""Input past a stated limit is refused, under a cap on memory and processor time."""

import re
import resource

import pytest

BOMB = "x-0: &a0 [a, a, a, a, a, a, a, a, a]\n" + "".join(
    f"x-{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 9)}]\n" for n in range(12)
)
DOUBLING = "{% set ns = namespace(v=START) %}{% for _ in range(99) %}{% set ns.v = STEP %}{% endfor %}{{ ns.v }}"


def capped():
    resource.setrlimit(resource.RLIMIT_DATA, (500 << 20, 500 << 20))
    resource.setrlimit(resource.RLIMIT_CPU, (10, 10))


@pytest.mark.parametrize(
    ("yaml", "message"),
    [
        ("axes: {" + ", ".join(f"a{n}: {list(range(10))}" for n in range(9)) + "}", "1,000,000,000 combinations"),
        ("axes: {" + ", ".join(f"a{n}: {list(range(50))}" for n in range(3)) + "}", "limit of 100,000 variants"),
        ("axes: {" + ", ".join(f"a{n}: x" for n in range(33)) + "}", "limit of 32 axes"),
        (BOMB + "params: {p: *a12}", "limit of 500,000 values"),
        ("params: &a {p: *a}", "no anchor &a is complete"),
        ("params: {p: " + "[" * 60 + "]" * 60 + "}", "limit of 50"),
        ("params: {p: " + "[" * 100_000 + "}", "depth|limit of 50"),
        ("grid: '" + "(" * 10_000 + "'", "limit of 200 tokens"),
        ("name: " + "x" * 300, "limit of 160 characters"),
        ("# " + "x" * (9 << 20), "limit of 8 MiB"),
        ("when: 9 ** (9 ** 9)", "limit of 4096 bits"),
    ],
    ids=lambda value: value[:20],
)
def test_variant_file(project, yaml, message):
    project.write({"variants/t.yaml": f"template: t.comp\n{yaml}", "templates/t.comp": ""})
    assert re.search(message, project.errors(preexec_fn=capped))


@pytest.mark.parametrize(
    "template",
    [
        "{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}",
        "{% set l = range(999) | list %}" + "{% for a in l %}" * 3 + "{% endfor %}" * 3,
        "{% for a in range(99999) %}" + "x" * 100_000 + "{% endfor %}",
        "{% set l = [1] %}{% for a in l %}{% do l.append(1) %}{% endfor %}",
        "{% macro f(n) %}{% if n %}{{ f(n - 1) }}{{ f(n - 1) }}{% endif %}{% endmacro %}{{ f(60) }}",
        "{% set l = range(99999) | list %}{% for a in l %}{% if -1 in l %}{% endif %}{% endfor %}",
        "{% macro f() %}{{ f() }}{% endmacro %}{{ f() }}",
        "{% include 't.comp.j2' %}",
        "{% set n = (n or 0) + 1 %}{% if n < 60 %}{% include 't.comp.j2' %}{% include 't.comp.j2' %}{% endif %}",
        "{{ " + "(" * 5000 + "1" + ")" * 5000 + " }}",
        "{{ 'x' * 10 ** 10 }}",
        "{{ [[0] * 10000] * 100000 }}",
        "{{ 'x' | center(10 ** 10) }}",
        "{{ 'x'.ljust(10 ** 10) }}",
        "{{ '%9999999999d' % 1 }}",
        "{{ '{:9999999999}'.format(1) }}",
        "{{ ('x' * 100000).replace('x', 'y' * 100000) }}",
        "{{ range(99999) | join('y' * 100000) }}",
        DOUBLING.replace("START", "'x'").replace("STEP", "ns.v ~ ns.v"),
        DOUBLING.replace("START", "'x'").replace("STEP", "ns.v + ns.v"),
        DOUBLING.replace("START", "[1]").replace("STEP", "[ns.v, ns.v]"),
        DOUBLING.replace("START", "3").replace("STEP", "ns.v * ns.v"),
    ],
    ids=lambda value: value[:40],
)
def test_runaway_template(project, template):
    project.write(
        {
            "variants/t.yaml": f"template: t.comp.j2\naxes: {{v: {list(range(500))}}}\nparams: {{n: 0}}",
            "templates/t.comp.j2": template,
        }
    )
    errors = project.errors(preexec_fn=capped)
    assert errors.startswith("templates/t.comp.j2")
    assert any(cause in errors for cause in ("limit of", "nests too deeply", "field width"))


def test_a_family_whose_output_is_too_large_in_all(project):
    project.write(
        {
            "variants/t.yaml": f"template: t.comp.j2\naxes: {{v: {list(range(5000))}}}",
            "templates/t.comp.j2": "// {{ 'x' * 2000000 }}",
        }
    )
    assert "limit of" in project.errors(preexec_fn=capped)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (
            {"0.glsl": '#include "1.glsl"', "1.glsl": b'\n#include "0.glsl"'},
            "templates/1.glsl:2: error: include cycle: 0.glsl -> 1.glsl -> 0.glsl",
        ),
        ({"0.glsl": '#if 1\n#include "0.glsl"\n#include "0.glsl"\n#endif'}, "includes nest deeper than 64"),
        ({f"{n}.glsl": f'#include "{n + 1}.glsl"' for n in range(100)}, "limit of 64"),
        (
            {f"{n}.glsl": f'#include "{n + 1}.glsl"\n' * 2 for n in range(50)} | {"50.glsl": ""},
            "more than 10,000 includes",
        ),
    ],
)
def test_includes(project, files, message):
    project.write({f"templates/{name}": text for name, text in files.items()})
    project.write({"variants/t.yaml": "template: t.comp", "templates/t.comp": '#include "0.glsl"\nvoid main() {}'})
    assert message in project.errors(preexec_fn=capped)


@pytest.mark.parametrize("name", ["t.comp", "t.comp.j2"])
def test_unclosed_comments_cost_no_more_than_their_length(project, name):
    project.write(
        {"variants/t.yaml": f"template: {name}", f"templates/{name}": "void main() {}\n" + "/* " * 500_000 + "include"}
    )
    assert "End of input in comment" in project.errors(preexec_fn=capped)


@pytest.mark.parametrize(
    ("within", "printed", "past"),
    [
        ("{% for n in range(249000) %}{% endfor %}done", "done", "{{ range(250001) | length }}"),
        ("{{ 2 ** 2049 % 10 }} {{ 2 ** 4095 % 10 }}", "2 8", "{{ 2 ** 4096 }}"),
        ("{{ 3 ** 2584 % 10 }}", "1", "{{ 3 ** 2585 }}"),
        ("{{ 2 ** 2048 * 2 ** 2047 % 10 }}", "8", "{{ 2 ** 2048 * 2 ** 2048 }}"),
    ],
)
def test_the_stated_limit_is_the_real_one(render, faults, within, printed, past):
    assert render(within) == [printed]
    assert "limit of" in faults(render, past)[0]


def test_filters_that_take_the_context(render):
    assert render("{{ [[1], [2], [3]] | map('first') | select('odd') | join(' ') }}") == ["1 3"]
