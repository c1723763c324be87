"""The IR as text, in MLIR's syntax. The printer and the parser are loaded when first used."""

from __future__ import annotations

from accomp.ir.dialects.builtin import Module


def print_module(module: Module, *, generic: bool = False, upstream: bool = False) -> str:
    """With `upstream`, what MLIR's own tools would refuse is replaced, so it cannot be read back."""
    from accomp.ir.text.printer import Printer

    return Printer(generic=generic, upstream=upstream).module(module)
