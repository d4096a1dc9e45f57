"""Regenerates docs/diff.svg: what `vkgen diff` shows on a terminal after one formula of `binary` is edited."""

import contextlib
import os
import pty
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from rich.console import Console
from rich.terminal_theme import MONOKAI
from rich.text import Text

REPOSITORY = Path(__file__).parent.parent
VKGEN = [sys.executable, "-P", "-m", "vkgen"]
COLUMNS = 88
OLD, NEW = "{formula: a * b}", "{formula: alpha * a * b}"


def diff_on_a_terminal(root: Path) -> str:
    (root / "variants").mkdir()
    family = Path(shutil.copy(REPOSITORY / "variants/binary.yaml", root / "variants"))
    subprocess.run([*VKGEN, "build"], cwd=root, check=True)
    for words in (["init"], ["add", "."], ["-c", "user.name=vkgen", "-c", "user.email=", "commit", "-m", "Start"]):
        subprocess.run(["git", *words], cwd=root, check=True, capture_output=True)
    family.write_text(family.read_text().replace(OLD, NEW))
    screen, terminal = pty.openpty()
    subprocess.Popen([*VKGEN, "diff"], cwd=root, stdout=terminal, env=os.environ | {"COLUMNS": str(COLUMNS)})
    os.close(terminal)
    output = b""
    with contextlib.suppress(OSError):  # the end of a terminal's output
        while chunk := os.read(screen, 4096):
            output += chunk
    return output.decode().replace("\r\n", "\n").rstrip()


def main() -> None:
    console = Console(record=True, width=COLUMNS)
    with tempfile.TemporaryDirectory() as folder:
        console.print(Text.from_ansi(f"$ vkgen diff\n{diff_on_a_terminal(Path(folder))}"))
    svg = console.export_svg(title="", theme=MONOKAI, unique_id="diff")
    (REPOSITORY / "docs/diff.svg").write_text(
        re.sub(r"\s*@font-face \{.*?\}", "", svg, flags=re.DOTALL)
    )  # no downloads


if __name__ == "__main__":
    main()
