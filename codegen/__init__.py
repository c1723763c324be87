"""Prints a module as one readable C file."""

from __future__ import annotations

from pathlib import Path, PurePath

from accomp.codegen.file import FileWriter
from accomp.codegen.render import Line, render, with_line_markers
from accomp.ir.dialects.builtin import Module

__all__ = ["Line", "emit", "emit_lines"]


def emit_lines(module: Module, cache_folder: Path | None = None) -> list[Line]:
    """Each line of the C, with its place in the source. Compiled templates go in `cache_folder`."""
    writer = FileWriter(module)
    source = PurePath(module.location.file).name
    return render(writer.write(), writer.unit.names, source, cache_folder)


def emit(module: Module, line_markers: bool = False, cache_folder: Path | None = None) -> str:
    lines = emit_lines(module, cache_folder)
    texts = with_line_markers(lines) if line_markers else [line.text for line in lines]
    return "\n".join(texts) + "\n"
