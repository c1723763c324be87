"""Makes the procedures and globals that device code reaches exist on the device.

A function or a constant is compiled for both sides. A routine that uses a variable with no
`declare` gets a twin for the device, which takes the variable as an argument; each region that
calls it maps the variable, so the routine sees the host's current value.

    omp.target { func.call @f() }   ->   omp.target map_entries(%g) { func.call @f_device(%g) }
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from zlib import crc32

from accomp.ir.analysis.addresses import storage_of
from accomp.ir.attributes import symbol_uses
from accomp.ir.builder import Builder, SymbolTable
from accomp.ir.core import Operation, Value
from accomp.ir.declaration import Symbol
from accomp.ir.diagnostics import CompileError, Diagnostics, error, note
from accomp.ir.dialects import func, memref, omp
from accomp.ir.dialects.builtin import Module
from accomp.ir.passes import Pass
from accomp.ir.storage import owns_data
from accomp.ir.types import FunctionType, MemRefType, ViewType, split_array


@dataclass(frozen=True)
class ImplicitDeclareTarget(Pass):
    name = "implicit-declare-target"
    reached: frozenset[str] = frozenset()
    """The symbols of this module that other modules' regions reach."""
    for_device: bool = True

    def run(self, module: Module, diagnostics: Diagnostics) -> None:
        if self.for_device:
            _publish_declared_statics(module)
        device = _DeviceCode(SymbolTable(module))
        functions = [op for op in module.body.entry if isinstance(op, func.Func)]
        for function in functions:
            if function.sym_name in self.reached and not function.private:
                device.require_declared(function, "a region in another file calls it")
        targets = module.find(omp.Target)
        for target in targets:
            if addresses := device.redirect_calls(target, target):
                _map(target, addresses)
        roots = [f for f in functions if f.declare_target or f.sym_name in self.reached]
        for function in roots:
            if device.undeclared(function):
                function.declare_target = None
        named: list[func.Linked] = [*roots]
        named += (symbol for target in targets for symbol in device.direct(target))
        named += filter(None, map(device.linked, sorted(self.reached)))
        for symbol in device.closure(s for s in named if not device.undeclared(s)):
            if symbol.declare_target is None and not symbol.from_header:
                symbol.declare_target = "to"


def _publish_declared_statics(module: Module) -> None:
    """clang ties a variable to its copy on the device only if the linker can see it."""
    symbols = module.symbols()
    tag = f"{crc32(' '.join(symbols).encode(errors='replace')):08x}"  # Tells files apart.
    names = {}
    for op in symbols.values():
        if isinstance(op, memref.Global) and op.private and op.declare_target and _varies(op):
            stem = re.sub(r"\W", "_", op.sym_name)
            names[op.sym_name] = Symbol(f"{stem}_{tag}")
            op.source_name = op.source_name or op.sym_name
            op.sym_name, op.private, op.scope = names[op.sym_name], False, None
    for use in module.find(memref.GetGlobal) if names else ():
        use.symbol = names.get(use.symbol, use.symbol)


class _DeviceCode:
    def __init__(self, table: SymbolTable) -> None:
        self.table = table
        self._direct: dict[Operation, list[func.Linked]] = {}
        self._undeclared: dict[func.Linked, list[memref.Global]] = {}
        self._twins: dict[func.Func, func.Func] = {}

    def linked(self, name: str) -> func.Linked | None:
        symbol = self.table.symbols.get(name)
        return symbol if isinstance(symbol, func.Linked) else None

    def direct(self, op: Operation) -> list[func.Linked]:
        if op not in self._direct:
            uses = (use for inner in op.walk() for use in symbol_uses(inner))
            names = dict.fromkeys(name for field, name in uses if field != "scope")
            self._direct[op] = list(filter(None, map(self.linked, names)))
        return self._direct[op]

    def closure(self, roots: Iterable[func.Linked]) -> list[func.Linked]:
        found = list(dict.fromkeys(roots))
        seen = set(found)
        for symbol in found:
            fresh = [used for used in self.direct(symbol) if used not in seen]
            seen.update(fresh)
            found += fresh
        return found

    def undeclared(self, function: func.Linked) -> list[memref.Global]:
        """The variables with no `declare` that a function reaches."""
        if function not in self._undeclared:
            reached = filter(_is_undeclared, self.closure([function]))
            self._undeclared[function] = [op for op in reached if isinstance(op, memref.Global)]
        return self._undeclared[function]

    def require_declared(self, function: func.Func, why: str) -> None:
        for variable in self.undeclared(function):
            raise _refusal(function, variable, why)

    def redirect_calls(
        self, code: Operation, before: Operation | None, given: Mapping[str, Value] | None = None
    ) -> dict[str, Value]:
        """Make `code` call twins. Addresses that are not `given` are taken before `before`."""
        addresses = dict(given or {})
        for op in code.find(func.Constant):
            if isinstance(function := self.linked(op.value), func.Func):
                self.require_declared(function, "it is called through a pointer")
        for call in code.find(func.Call):
            callee = self.linked(call.callee)
            if not isinstance(callee, func.Func) or callee in self._twins.values():
                continue
            variables = self.undeclared(callee)
            for variable in variables:
                if variable.sym_name not in addresses and before is not None:
                    addresses[variable.sym_name] = _address(variable, before)
            if variables:
                call.arguments = [
                    *(addresses[each.sym_name] for each in variables),
                    *call.arguments,
                ]
                call.callee, call.purity = Symbol(self._twin(callee).sym_name), "any"
        return addresses

    def _twin(self, function: func.Func) -> func.Func:
        if function in self._twins:
            return self._twins[function]
        twin = self._twins[function] = function.clone()
        twin.sym_name = self.table.unique(f"{function.sym_name}_device")
        twin.source_name = f"{function.source_name or function.sym_name}_device"
        twin.private, twin.purity, twin.c_attributes = True, "any", ()
        self.table.add(twin, function.next)
        addresses = {}
        for position, variable in enumerate(self.undeclared(function)):
            if isinstance(variable.type, ViewType) or owns_data(variable.type):
                raise _refusal(function, variable, "its data lie behind a pointer")
            name, variable.scope = variable.source_name or variable.sym_name, None
            argument = twin.body.entry.add_argument(MemRefType(variable.type), name, position)
            addresses[variable.sym_name] = argument
        inputs, type_ = [value.type for value in twin.body.entry.arguments], function.function_type
        twin.function_type = FunctionType(inputs, type_.results, type_.variadic)
        for op in twin.find(memref.GetGlobal):
            if op.symbol in addresses:
                op.replace_with([addresses[op.symbol]])
        self.redirect_calls(twin, None, addresses)
        return twin


def _is_undeclared(symbol: func.Linked) -> bool:
    if not isinstance(symbol, memref.Global) or symbol.from_header or symbol.declare_target:
        return False
    return _varies(symbol)


def _varies(variable: memref.Global) -> bool:
    return not variable.constant and "const" not in split_array(variable.type)[0].qualifiers


def _refusal(function: func.Func, variable: memref.Global, why: str) -> CompileError:
    routine, name = (each.source_name or each.sym_name for each in (function, variable))
    return error(
        function.location,
        f"'{routine}' runs on the device and uses '{name}', which needs 'acc declare' or "
        f"'omp declare target', because {why}",
        note(variable.location, f"'{name}' is declared here"),
    )


def _address(variable: memref.Global, before: Operation) -> Value:
    name = variable.source_name or variable.sym_name
    op = memref.GetGlobal(Symbol(variable.sym_name), MemRefType(variable.type), var_name=name)
    return Builder.before(before).value(op)


def _map(target: omp.Target, addresses: Mapping[str, Value]) -> None:
    sources = (storage_of(info.var).owner for info in target.maps())
    mapped = {op.symbol for op in sources if isinstance(op, memref.GetGlobal)}
    for symbol, address in addresses.items():
        if symbol not in mapped:
            target.add_map(Builder.before(target).insert(omp.MapInfo(address, implicit=True)))
            target.nowait = False
