"""Remembers a method's results. With `functools.cache`, each analysis would be a cycle for the collector to sweep."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar, cast

_Method = TypeVar("_Method", bound=Callable[..., Any])


def remembered(method: _Method) -> _Method:
    name = f"{method.__name__} results"

    def recall(self: object, *arguments: Hashable) -> Any:
        results = vars(self).setdefault(name, {})
        if arguments not in results:
            results[arguments] = method(self, *arguments)
        return results[arguments]

    return cast(_Method, recall)
