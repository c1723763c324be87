"""Prints a module."""

from __future__ import annotations

import re

from accomp.ir.core import Block, Operation, Value
from accomp.ir.dialects.builtin import Module
from accomp.ir.text.literals import quoted
from accomp.ir.text.types import TypePrinter
from accomp.ir.types import Type


class Printer:
    def __init__(self, generic: bool, upstream: bool) -> None:
        self.type = TypePrinter(upstream)
        self.names: dict[Value | Block, str] = {}

    def module(self, module: Module) -> str:
        lines = self.operation(module, "")
        return "\n".join([*self.type.definitions(), *lines, ""])

    def name(self, item: Value | Block) -> str:
        if item not in self.names:
            hint = re.sub(r"\W", "_", item.name + "_") if item.name else ""
            self.names[item] = f"{'%' if isinstance(item, Value) else '^'}{hint}{len(self.names)}"
        return self.names[item]

    def attribute(self, value: object) -> str:
        if isinstance(value, tuple):
            return f"[{', '.join(map(self.attribute, value))}]"
        if isinstance(value, str | bytes):
            return quoted(value)
        return self.type(value) if isinstance(value, Type) else str(value)

    def operation(self, op: Operation, indent: str) -> list[str]:
        text = ", ".join(map(self.name, op.results)) + " = " * bool(op.results)
        text += f'"{op.name}"({", ".join(map(self.name, op.operands))})'
        if op.successors:
            text += f"[{', '.join(map(self.name, op.successors))}]"
        items = [f"{key} = {self.attribute(value)}" for key, value in op.attributes.items()]
        if sum(f.role != "operand" for f in op.operand_fields) > 1:
            sizes = zip(op.operand_fields, op.segments, strict=True)
            items += [f"{field.name} = {size}" for field, size in sizes if size]
        lines = [indent + text + (f" <{{{', '.join(items)}}}>" if items else "")]
        for region in op.regions:
            lines[-1] += " {"
            for block in region.blocks:
                if block.arguments or block.users:
                    arguments = (f"{self.name(a)}: {self.type(a.type)}" for a in block.arguments)
                    lines.append(f"{indent}{self.name(block)}({', '.join(arguments)}):")
                for inner in block:
                    lines += self.operation(inner, indent + "  ")
            lines.append(indent + "}")
        inputs = self.type.join(value.type for value in op.operands)
        lines[-1] += f" : ({inputs}) -> {self.type.results([r.type for r in op.results])}"
        return lines
