"""Compiles and runs C against a generated library."""

import subprocess

STRICT = ["-Wall", "-Wextra", "-pedantic", "-Werror"]
C99, CPP17 = ["-std=c99"], ["-x", "c++", "-std=c++17"]


def run_c(folder, body, *outs):
    """Compiles statements as the body of main(), with the libraries, and gives what they print."""
    prefixes = [header.name.removesuffix("_types.h") for out in outs for header in (out / "c").glob("*_types.h")]
    names = [f"{prefix}{end}.h" for prefix in prefixes for end in ("", "_blocks", "_plan")]
    headers = "".join(f'#include "{name}"\n' for name in names if any((out / "c" / name).exists() for out in outs))
    source = folder / "main.c"
    source.write_text(
        f"#include <assert.h>\n#include <stdio.h>\n#include <string.h>\n{headers}int main(void) {{\n{body}\n}}\n"
    )
    files = [file for out in outs for file in (out / "c").glob("*.c")]
    flags = [f"-I{out / 'c'}" for out in outs] + ["-fsanitize=undefined", "-fno-sanitize-recover"]
    subprocess.run(["gcc", *C99, *STRICT, *flags, source, *files, "-o", folder / "main"], check=True)
    return subprocess.check_output([folder / "main"], text=True)
