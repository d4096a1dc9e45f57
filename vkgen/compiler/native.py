"""Calling a C library through ctypes."""

import ctypes
from typing import Any


class Library:
    """The functions of a shared library that share a prefix, as attributes with their C types declared."""

    def __init__(self, path: str, prefix: str, signatures: dict[str, tuple[Any, ...]]) -> None:
        """A signature is the result type, then the argument types. Raises OSError if a function is missing."""
        library = ctypes.CDLL(path)
        for name, (result, *arguments) in signatures.items():
            try:
                function = library[prefix + name]
            except AttributeError:
                raise OSError(f"{path} has no function {prefix}{name}") from None
            function.restype, function.argtypes = result, arguments
            setattr(self, name, function)

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(name)
