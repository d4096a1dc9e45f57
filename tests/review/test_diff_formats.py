import json

import click
from markdown_it import MarkdownIt

from vkgen.review.diff import as_markdown, as_text
from vkgen.review.diff.review import compare
from vkgen.review.diff.snapshot import read_snapshot

TEMPLATE = "templates/scale.comp.j2"
MARKUP = "/*\n```\n</details><img src=x> @team [a](b)\n````\n::error::x \u202e\x9b2J é\n*/"


def snapshots(project, change):
    """The project's output, and the same with `change` applied to each shader's text."""
    project.build()
    files = project.snapshot()
    changed = {path: change(path, text.decode()).encode() for path, text in files.items() if path.endswith(".comp")}
    return [read_snapshot("out", files["manifest.json"], files | each) for each in ({}, changed)]


def test_the_user_s_text_stays_text_in_markdown(committed):
    committed.edit(TEMPLATE, "// Scales each element.", MARKUP)
    (committed.root / TEMPLATE).rename(committed.root / "templates/<b>`a`.comp.j2")
    committed.edit("variants/scale.yaml", "scale.comp.j2", "'<b>`a`.comp.j2'")
    page = MarkdownIt().render(committed.run("diff", "--format", "markdown").stdout)
    assert "&lt;/details&gt;&lt;img src=x&gt; @team [a](b)" in page
    assert "&lt;b&gt;`a`.comp.j2" in page
    assert not any(markup in page for markup in ("<img", "<a ", "<b>", "\u202e"))
    assert page.count("<details") == page.count("</details>") == page.count("<pre>") == 2


def test_the_user_s_text_stays_text_in_the_terminal(scale, git):
    scale.edit(TEMPLATE, "// Scales each element.", MARKUP)
    git.commit()
    scale.edit(TEMPLATE, "*/", "and more */")
    text = scale.run("diff", env={"PYTHONIOENCODING": "ascii:strict"}).stdout
    assert "\\::error::x \\u202e\\x9b2J " in text
    assert not any(line.strip().startswith("::") for line in text.splitlines())


def test_markdown_fits_in_a_comment_and_ends_whole(scale):
    def rewrite(path, text):
        return text.replace("\n", "".join(f"\n// {path} {'é' * 400} {n}" for n in range(50)) + "\n")

    text = as_markdown.render(compare(*snapshots(scale, rewrite), []))
    assert len(text.encode()) < 65_536
    assert text.count("<details") == text.count("</details>")
    assert text.endswith("`vkgen diff --full` shows it all.")


def test_text_fits_the_terminal_and_loses_nothing(scale):
    words = [f"word{number}" for number in range(60)]
    review = compare(*snapshots(scale, lambda _, text: text.replace("each element", " ".join(words))), [])
    for width in (80, 120):
        text = as_text.render(review, width, full=False)
        assert "\x1b[32m" in text
        assert max(map(len, click.unstyle(text).splitlines())) <= width
        assert " ".join(words) in " ".join(click.unstyle(text).replace("...", "").split())


def test_long_hunks_are_shortened_only_in_plain_text(committed):
    committed.edit(TEMPLATE, "// Scales each element.", "{% for n in range(100) %}\n// line {{ n }}\n{% endfor %}")
    assert "... and 86 more lines" in committed.run("diff").stdout
    assert "+ // line 99" in committed.run("diff", "--full").stdout
    assert len(json.loads(committed.run("diff", "--format", "json").stdout)["hunks"][0]["forms"][0]["added"]) == 100
