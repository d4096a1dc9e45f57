"""Keeps vkgen's own templates compiled: compiling them takes longer than the rest of a small build."""

import contextlib
from pathlib import Path

from jinja2.bccache import Bucket, FileSystemBytecodeCache

from vkgen.caching.store import code_key, make_key


class Bytecode(FileSystemBytecodeCache):
    """Beside Python's own. It is code, so it must not lie in the compile cache, which machines share."""

    def __init__(self, name: str) -> None:
        super().__init__(str(Path(__file__).parent / "__pycache__"), f"{name}-%s.jinja")

    def get_source_checksum(self, source: str) -> str:
        return make_key(code_key(), source)

    def dump_bytecode(self, bucket: Bucket) -> None:
        with contextlib.suppress(OSError):  # a read-only installation compiles them each time
            Path(self.directory).mkdir(exist_ok=True)
            super().dump_bytecode(bucket)
