"""Asks for huge pages for a file's large static arrays, as the runtime does for allocated ones.

    memref.global @grid   ->   a constructor that calls accomp_ask_for_huge_pages(@grid, its size)

The request changes no value, so it is always legal. An array with an initial value lies in the
program's file, whose pages stay small.
"""

from __future__ import annotations

from accomp.ir.core.builder import Builder, SymbolTable
from accomp.ir.core.diagnostics import Diagnostics, Remark
from accomp.ir.core.types import FunctionType, estimated_size, is_arithmetic, split_array
from accomp.ir.dialects import func, memref
from accomp.ir.dialects.builtin import Module
from accomp.ir.targets.host.machine import CPU
from accomp.ir.transforms import Pass, bodies


class AskForHugePages(Pass):
    name = "ask-for-huge-pages"

    def run(self, module: Module, diagnostics: Diagnostics) -> None:
        # Neighbours can share a page, so an array may be smaller than one.
        sizes = {
            op: size
            for op in module.body.entry
            if isinstance(op, memref.Global) and _is_blank(op)
            if (size := estimated_size(op.type) or 0) >= CPU.huge_page_bytes // 2
        }
        if sum(sizes.values()) < 2 * CPU.huge_page_bytes:
            return
        # Slicing may have left an array with no use.
        used = {op.symbol for body in bodies(module) for op in body.find(memref.GetGlobal)}
        arrays = [op for op in sizes if op.sym_name in used or not op.private]
        if not arrays:
            return
        table = SymbolTable(module)
        name = table.unique("ask_for_huge_pages")
        function = func.Func(name, FunctionType(()), private=True, c_attributes=("constructor",))
        builder = Builder(module.body.entry, location=module.location, table=table)
        with builder.function(table.add(function), ()):
            for array in arrays:
                array.scope = None
                arguments = [builder.global_address(array), builder.size_of(array.type)]
                builder.call_library('"accomp_pages.h"', "accomp_ask_for_huge_pages", arguments)
                message = "this array gets huge pages, where they are quick to get"
                diagnostics.remarks.append(Remark(array.location, self.name, message))


def _is_blank(op: memref.Global) -> bool:
    """Whether this file gives it zeroed pages, and code outside any function can name it."""
    if op.external or op.imported or op.constant or op.thread_local:
        return False
    has_local_type = op.scope is not None and not is_arithmetic(split_array(op.type)[0])
    return op.starts_as_zeros and not has_local_type
