"""Small classes that are compared by their fields."""

from dataclasses import dataclass, field
from typing import TypeVar, dataclass_transform

T = TypeVar("T")


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def record(cls: type[T]) -> type[T]:
    """A dataclass that only the type checker holds to be frozen.

    A truly frozen one takes twice as long to define, which counts at start-up, and to build.
    """
    cls.__doc__ = cls.__doc__ or cls.__name__  # Or `dataclass` would work a signature out for it.
    cls.__repr__ = _show  # type: ignore[method-assign]
    return dataclass(unsafe_hash="__hash__" not in vars(cls), repr=False)(cls)


def _show(self: object) -> str:
    return f"{type(self).__name__}({', '.join(map(repr, vars(self).values()))})"
