"""Which variables need watching, and the hooks that say when each one's life begins.

A local variable needs none if only its own name reaches it, on one side, and no parallel loop
that shares it writes it. That leaves out most scalars.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping

from accomp.ir.analysis.addresses import global_of, held_type, is_scalar_variable, storage_of
from accomp.ir.analysis.liveness import Liveness
from accomp.ir.analysis.memory import Aliases
from accomp.ir.core.builder import Builder, SymbolTable
from accomp.ir.core.interfaces import Projection
from accomp.ir.core.operations import Block, Operation, Value
from accomp.ir.core.types import (
    ArrayType,
    MemRefType,
    ViewType,
    is_arithmetic,
    pointee_of,
    split_array,
)
from accomp.ir.dialects import acc, func, lang, memref, omp, scf
from accomp.ir.targets.check import hooks
from accomp.ir.targets.check.iterations import is_declared_parallel
from accomp.ir.targets.check.teams import may_run_in_team
from accomp.ir.transforms.device.spans import Locator, Span, byte_count, ranges_of
from accomp.ir.transforms.directives.combined_constructs import sole_nest

_TOUCHES_NOTHING = (memref.Dealloc, lang.ViewDim, lang.PointerCompare, lang.PointerDifference)


def _uses(root: Value) -> Iterator[tuple[Operation, Value]]:
    """What is done with a variable's address, and with those of its parts."""
    pending = [root]
    while pending:
        address = pending.pop()
        for user in address.users:
            if isinstance(user, Projection) and isinstance(user.result.type, MemRefType | ViewType):
                pending.append(user.result)
            elif not (isinstance(user, _TOUCHES_NOTHING) or _starts_varargs(user)):
                yield user, address


def _starts_varargs(op: Operation) -> bool:
    """It must be given the parameter itself, which a hook would make a variable of."""
    return isinstance(op, lang.Macro) and "va_start" in op.text


def _is_copy(value: Value) -> bool:
    """Whether an OpenMP clause made it."""
    return isinstance(value.owner, Block) and isinstance(value.owner.parent, omp.Sharing)


def locate_item(locator: Locator, item: Value, var: Value) -> Span:
    """The memory of `var` that an OpenMP clause's `item` covers."""
    bounds = item.owner.bounds if isinstance(item.owner, lang.Section) else ()
    return locator.locate(var, ranges_of(bounds))


def fixed_array(root: Value, table: SymbolTable) -> ArrayType | None:
    """The type of the variable at this address, if it is an array whose size is certain."""
    symbol, held = global_of(root, table.symbols), held_type(root)
    if not isinstance(root.owner, memref.Alloca | memref.GetGlobal):
        return None
    if symbol and (symbol.common or symbol.starts or symbol.external):
        return None
    return held if isinstance(held, ArrayType) and held.length else None


class Variables:
    """Of one function. Ask about every address before adding hooks, which use addresses too."""

    def __init__(
        self,
        function: func.Func,
        table: SymbolTable,
        reductions: Mapping[Operation, str],
        followed: set[Operation],
        wanted: Iterable[Value],
    ) -> None:
        self._followed = followed
        self._function, self._table, self._reductions = function, table, reductions
        self._may_run_on_device = not function.find(acc.Compute) and not function.find(omp.Target)
        self._has_shared_loop = bool(function.find(omp.WsLoop))
        roots = [op.result for op in function.find(memref.Alloca)]
        for op in function.find(omp.Sharing):
            roots += (*op.private_arguments, *op.reduction_arguments)
        clauses = (op for op in function.walk() if isinstance(op, acc.DataEntry | omp.MapInfo))
        self._listed = {storage_of(op.var) for op in clauses if not op.implicit}
        self._unset = _read_while_unset(function)
        self._lanes_own = _written_first_in_lanes(function, roots)
        self._local = {root: root in self._unset or self._needs_watching(root) for root in roots}
        self._local |= dict.fromkeys(map(storage_of, wanted), True)
        for scan in function.find(omp.Scan):
            copies = filter(_is_copy, (*scan.inclusive_vars, *scan.exclusive_vars))
            self._local |= dict.fromkeys(copies, False)
        self._sharing = {
            op: self._sharing_of(op)
            for op in function.find(memref.Allocation)
            if self._local.get(op.result, True)
        }

    def is_watched(self, address: Value) -> bool:
        root = storage_of(address)
        op = root.owner
        if isinstance(op, memref.GetGlobal):
            symbol = self._table.symbols[op.symbol]
            assert isinstance(symbol, memref.Global)
            if symbol.from_header or symbol.thread_local:
                return False
            if symbol.constant:
                return root in self._listed and not symbol.declare_target
            return True
        unseen = lang.String | lang.Macro | lang.Null | acc.ReductionInit | func.Constant
        return not isinstance(op, unseen) and self._local.get(root, True)

    def is_static(self, address: Value) -> bool:
        """Whether it is a routine's own static variable, which goes to the device with it."""
        symbol = global_of(address, self._table.symbols)
        return bool(symbol and symbol.scope is not None and self._may_run_on_device)

    def _needs_watching(self, root: Value) -> bool:
        home = root.block.parent
        region = home if isinstance(home, acc.Compute | omp.Target) else hooks.region_of(home)
        for user, address in _uses(root):
            if not isinstance(user, memref.Access | memref.Copy | omp.Sharing):
                return True
            if isinstance(user, memref.Store) and user.value is address:
                return True
            if hooks.region_of(user) is not region:
                return True
            if not isinstance(user, memref.Load) and self._is_shared_at(root, user):
                return True
            if self._is_shared_in_team(root, user):
                return True
        return False

    def _is_shared_in_team(self, root: Value, user: Operation) -> bool:
        """Whether a task uses it from outside, or a team's threads or lanes write it."""
        if not may_run_in_team(user, self._followed):
            return False
        around = [op for op in user.ancestors() if not root.is_defined_in(op)]
        if any(isinstance(op, omp.Deferrable) for op in around):
            return True
        shares = any(
            isinstance(op, omp.Parallel | omp.Simd | omp.Teams)
            and (root, op) not in self._lanes_own
            for op in around
        )
        return shares and not isinstance(user, memref.Load)

    def _is_shared_at(self, root: Value, op: Operation) -> bool:
        """Whether the iterations of a parallel loop around `op` have the variable in common."""
        around = filter(is_declared_parallel, op.ancestors())
        loops = [loop for loop in around if not root.is_defined_in(loop)]
        loops = [
            loop
            for loop in loops
            if not _has_copy_for_each_thread(root, self._without_own_lanes(root, loop))
        ]
        sharing = self._reductions.get(root.owner) if isinstance(root.owner, Operation) else None
        if not loops or sharing == "PER_LANE":
            return False
        return len(loops) > 1 or not (sharing == "FOR_NEXT_LOOP" or _serves(root, loops[0]))

    def _without_own_lanes(self, root: Value, loop: Operation) -> Operation | None:
        """What shares the loop out, apart from lanes that each have their own copy."""
        wrapper = loop.parent if isinstance(loop, omp.LoopNest) else loop
        if (root, wrapper) not in self._lanes_own:
            return wrapper
        return wrapper.parent if wrapper and isinstance(wrapper.parent, omp.LoopWrapper) else None

    def _sharing_of(self, op: memref.Allocation) -> list[str]:
        """Which of the loops inside its scope give it to one thread only."""
        traits = ["IS_SCALAR"] if (scalar := is_scalar_variable(op.result)) else []
        traits += ["STARTS_UNSET"] if op.result in self._unset else []
        if op in self._reductions:
            return [self._reductions[op], *traits]
        if scalar and isinstance(op.parent, acc.Compute) and not _is_read_after_loops(op.result):
            return traits  # Whatever a gang adds up in it is lost.
        threads = op.enclosing(omp.Parallel) or (self._has_shared_loop and not hooks.region_of(op))
        return ["PER_WORKER" if threads else "PER_GANG", *traits]

    def announce(self) -> None:
        for op, sharing in self._sharing.items():
            builder = Builder.after(op, self._table)
            made = pointee_of(op.result.type)
            if isinstance(made, ArrayType) and op.sizes:
                size = byte_count(builder, made.element, builder.product(op.sizes))
            else:
                size = byte_count(builder, made)
            hook = "accomp_check_born_scalar" if "IS_SCALAR" in sharing else "accomp_check_born"
            hooks.call(builder, hook, op.result, size, hooks.flags(builder, *sharing))
        for static in self._function.find(memref.GetGlobal):
            if self.is_static(static.result) and self.is_watched(static.result):
                builder = Builder.after(static, self._table)
                size = byte_count(builder, pointee_of(static.result.type))
                hooks.call(builder, "accomp_check_static", static.result, size)
        for construct in self._function.find(omp.Sharing):
            items = (*construct.private_vars, *construct.reduction_vars)
            copies = (*construct.private_arguments, *construct.reduction_arguments)
            recipes = (*construct.private_syms, *construct.reduction_syms)
            for item, copy, name in zip(items, copies, recipes, strict=True):
                recipe = self._table.symbols[name]
                is_shallow = isinstance(recipe, omp.Private) and not recipe.init.blocks
                self._announce_copy(construct, item, copy, is_shallow)

    def _announce_copy(
        self, construct: omp.Sharing, item: Value, copy: Value, is_shallow: bool
    ) -> None:
        """A shallow copy of a pointer shares its target with the original."""
        held = held_type(copy)
        indirect = held is not copy.type and isinstance(held, MemRefType | ViewType)
        if not (self._local[copy] or indirect):
            return
        sharing = ["PER_GANG" if isinstance(construct, omp.Teams) else "PER_WORKER"]
        body = construct.body
        if isinstance(construct, omp.LoopWrapper) or construct.attributes.get("composite"):
            nest = sole_nest(construct)
            if nest is None or not all(map(nest.contains, copy.users)):
                return
            body, sharing = nest.body, ["FOR_THIS_LOOP"]
        elif isinstance(construct, omp.Sections):
            return
        assert body.entry.first is not None
        locator = Locator(body.entry.first, self._table)
        builder = locator.builder
        if indirect and is_shallow:
            span = locator.locate_storage(copy)
        else:
            span = locate_item(locator, item, copy)
        sharing += ["IS_SCALAR"] if is_scalar_variable(copy) and not indirect else []
        arguments = span.address(builder), span.size(builder), hooks.flags(builder, *sharing)
        hooks.call(builder, "accomp_check_born", *arguments)


def _read_while_unset(function: func.Func) -> set[Value]:
    """The regions' own numbers and arrays, private copies too, that may be read before a write."""
    own = [
        op.result
        for op in function.find(memref.Allocation)
        if op.var_name and hooks.region_of(op)
        if is_arithmetic(split_array(pointee_of(op.result.type))[0])
    ]
    if not own:
        return set()
    liveness = Liveness(function.body, own, Aliases())
    return {
        var
        for var in own
        if isinstance(var.owner, memref.Alloc)
        or (isinstance(var.owner, Operation) and liveness.after(var.owner, var))
    }


def _written_first_in_lanes(
    function: func.Func, roots: Iterable[Value]
) -> set[tuple[Value, Operation]]:
    """The scalars that each lane of a `simd` loop sets first, which compilers privatise."""
    loops = function.find(omp.Simd)
    scalars = list(filter(is_scalar_variable, roots)) if loops else []
    liveness = Liveness(function.body, scalars, Aliases()) if scalars else None
    return {
        (var, loop)
        for var in scalars
        for loop in {user.enclosing(omp.Simd) for user in var.users}
        if liveness and loop and (first := loop.nest.body.entry.first)
        if not liveness.before(first, var)
    }


def _has_copy_for_each_thread(root: Value, shares: Operation | None) -> bool:
    """Whether the iterations that share the variable are all one thread's, and run in order."""
    if not isinstance(shares, omp.WsLoop):
        return shares is None
    team = shares.enclosing(omp.Parallel)
    return root.is_defined_in(team) if team else hooks.region_of(shares) is None


def _serves(root: Value, loop: Operation) -> bool:
    """Whether it is the copy that a clause of this very loop made."""
    if not _is_copy(root):
        return False
    construct = root.block.parent
    return isinstance(construct, omp.LoopWrapper | omp.Parallel) and sole_nest(construct) is loop


def _is_read_after_loops(root: Value) -> bool:
    readers = (user for user, _ in _uses(root) if not isinstance(user, memref.Store))
    return any(
        not isinstance(user, memref.Load) or user.enclosing(scf.Parallel) is None
        for user in readers
    )
