"""How tree nodes are declared."""

from dataclasses import dataclass, field
from typing import TypeVar, dataclass_transform

T = TypeVar("T")


@dataclass_transform(eq_default=False, field_specifiers=(field,))
def node(cls: type[T]) -> type[T]:
    """A dataclass that is quick to import, and compared and hashed by identity."""
    cls.__doc__ = cls.__doc__ or cls.__name__  # Else one is made from its signature, slowly.
    return dataclass(slots=True, eq=False, repr=False)(cls)
