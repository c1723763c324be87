"""The integers of one loop nest as polynomials, and the loops in which each value changes."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from typing import NamedTuple

from accomp.ir.analysis.effects import is_volatile, only_computes
from accomp.ir.analysis.forwarding import stored_values
from accomp.ir.analysis.memory import effects_within
from accomp.ir.analysis.polynomials import Polynomial
from accomp.ir.analysis.restrict import RestrictAliases
from accomp.ir.analysis.rules import rule
from accomp.ir.core.interfaces import CountedLoop, Loop, Storage
from accomp.ir.core.operations import Block, Operation, Value
from accomp.ir.core.types import IntType, MemRefType, ViewType
from accomp.ir.dialects import acc, arith, lang, memref, scf
from accomp.ir.dialects.arith import integer_of

MOST_TERMS = 24
NEARBY = 200
"""How many operations before the nest a load may stand, and still count as made on entry."""
LARGEST_HOLDER = 2000
"""Likewise, the size of what may hold the nest after such a load, since each nest searches it."""


class Level(NamedTuple):
    """One index of a loop. `least` and `most` are None if the step's sign is not known."""

    loop: CountedLoop
    unknown: int
    least: Polynomial | None
    most: Polynomial | None
    step: int
    """Any two values of the index differ by a multiple of this."""
    rises: bool = True

    def facts(self) -> list[Polynomial]:
        """Polynomials that are at least 0 in the loop: its span, and the distance to each end."""
        if self.least is None or self.most is None:
            return []
        index = Polynomial.unknown(self.unknown)
        return [self.most - self.least, index - self.least, self.most - index]


class Symbols:
    """Values that are certainly equal throughout `nest` get the same unknown."""

    def __init__(self, nest: Operation, aliases: RestrictAliases | None = None) -> None:
        self.nest = nest
        self.aliases = aliases or RestrictAliases()
        self.values: list[Value] = []
        """A value for each unknown."""
        self.may_wrap = False
        """Some polynomial holds only modulo the width of a narrow unsigned type."""
        self._stored = stored_values(nest, self.aliases)
        self._unknowns: dict[Hashable, int] = {}
        self._of_value: dict[Value, int] = {}
        self._polynomials: dict[Value, Polynomial] = {}
        self._varying: dict[Value, frozenset[Operation]] = {}
        self._writes: dict[Operation, dict[Value | None, list[Value | None]]] = {}
        self._written: dict[tuple[Value, Operation], bool] = {}
        self._approaches: dict[Block, dict[Operation, tuple[Operation, ...]]] = {}
        self._levels: dict[CountedLoop, list[Level]] = {}

    def resolve(self, value: Value) -> Value:
        """What was stored, for a load that is certain to give it."""
        while isinstance(op := value.owner, Operation) and op in self._stored:
            value = self._stored[op]
        return value

    def loops_around(self, op: Operation) -> Iterator[Operation]:
        """Those of the nest, innermost first."""
        while op is not self.nest and (parent := op.parent) is not None:
            op = parent
            if isinstance(op, Loop) or any(len(region.blocks) > 1 for region in op.regions):
                yield op

    # Unknowns

    def unknown(self, value: Value) -> int:
        value = self.resolve(value)
        if value not in self._of_value:
            self._of_value[value] = name = self._unknowns.setdefault(
                self._key(value), len(self.values)
            )
            if name == len(self.values):
                self.values.append(value)
        return self._of_value[value]

    def _key(self, value: Value) -> Hashable:
        op = value.owner
        if isinstance(op, Block | Storage) or op.regions:
            return value
        if isinstance(op, memref.Load) and not is_volatile(op):
            steady = self._steady_scope(op)
            return value if steady is None else (steady, *map(self.unknown, op.operands))
        if not op.pure:
            return value
        if type(op) is lang.View:
            return self._view_key(op)
        details = tuple(sorted((name, repr(item)) for name, item in op.attributes.items()))
        return type(op), value.type, details, tuple(map(self.unknown, op.operands))

    def _view_key(self, view: lang.View) -> Hashable:
        """Inlined routines have names of their own for one array."""
        self.unknown(view.data)  # So that no unknown stands for a value made from itself.
        data = self.resolve(view.data)
        while isinstance(op := data.owner, lang.ViewData | lang.Cast):
            outer = op.operands[0].owner
            if isinstance(op, lang.Cast) and isinstance(op.operand.type, MemRefType):
                data = self.resolve(op.operand)
            elif type(outer) is lang.View:
                data = self.resolve(outer.data)
            else:
                break
        assert isinstance(view.result_type, ViewType)
        type_ = view.result_type.element.qualified(), view.result_type.form, view.assumed_size
        return type_, self.unknown(data), tuple(map(self.polynomial, view.operands[1:]))

    def _steady_scope(self, load: memref.Load) -> Operation | None:
        """The widest part of the nest, around the load, in which its memory does not change."""
        if not self.nest.contains(load):
            return self.nest if self._holds_on_entry(load) else None
        steady = None
        for loop in self.loops_around(load):
            if self.is_written(load.memref, loop):
                return steady
            steady = loop
        return steady if self.is_written(load.memref, self.nest) else self.nest

    def _holds_on_entry(self, load: memref.Load) -> bool:
        block = load.block
        if block not in self._approaches:
            self._approaches[block] = self._approach(block)
        writers = self._approaches[block].get(load)
        return writers is not None and not any(self.is_written(load.memref, op) for op in writers)

    def _approach(self, block: Block) -> dict[Operation, tuple[Operation, ...]]:
        """For each operation shortly before the nest, those up to the nest's end that may write."""
        holder = next((op for op in (self.nest, *self.nest.ancestors()) if op in block), None)
        if holder is None or not (holder is self.nest or holder.walk_at_most(LARGEST_HOLDER)):
            return {}
        found: dict[Operation, tuple[Operation, ...]] = {}
        writers: tuple[Operation, ...] = (holder,)
        op = holder.previous
        while op is not None and len(found) < NEARBY:
            found[op] = writers
            if op.regions or not (op.pure or all(e.kind == "read" for e in op.effects())):
                writers = (op, *writers)
            op = op.previous
        return found

    @rule
    def is_written(self, address: Value, scope: Operation) -> bool:
        if (address, scope) not in self._written:
            rivals = self._writes_in(scope).get(self.aliases.private_root(address), ())
            self._written[address, scope] = any(
                self.aliases.reaches(each, address) and self.may_alias(each, address)
                for each in rivals
            )
        return self._written[address, scope]

    def _writes_in(self, scope: Operation) -> dict[Value | None, list[Value | None]]:
        """The addresses written, by their `private_root`."""
        if scope not in self._writes:
            targets = [effect.address for effect in effects_within(scope) if effect.kind == "write"]
            distinct = {t and (self.aliases.place(t), t.type): t for t in targets}
            groups = self._writes[scope] = {}
            for target in distinct.values():
                groups.setdefault(self.aliases.private_root(target), []).append(target)
        return self._writes[scope]

    def may_alias(self, first: Value | None, second: Value | None) -> bool:
        if not self.aliases.may_alias(first, second):
            return False
        if first is None or second is None:
            return True
        return not self.aliases.kept_apart(first, second, self.nest)

    # Variation

    def varies_in(self, value: Value) -> frozenset[Operation]:
        """The loops of the nest whose iterations may give it different values."""
        value = self.resolve(value)
        if value not in self._varying:
            inside = value.is_defined_in(self.nest)
            self._varying[value] = self._find_variation(value) if inside else frozenset()
        return self._varying[value]

    def _find_variation(self, value: Value) -> frozenset[Operation]:
        op = value.owner
        if isinstance(op, Block):
            loop = op.parent
            if isinstance(loop, CountedLoop) and value in loop.indices:
                return frozenset([loop]).union(*map(self.varies_in, (*loop.lower, *loop.step)))
            return frozenset([loop, *self.loops_around(loop)])
        loops: set[Operation] = set()
        for inner in op.walk():
            used = (each for each in inner.operands if not each.is_defined_in(op))
            loops = loops.union(*map(self.varies_in, used))
            if isinstance(inner, memref.Load) and not is_volatile(inner):
                around = self.loops_around(op)
                loops.update(loop for loop in around if self.is_written(inner.memref, loop))
            elif not only_computes(inner):
                return frozenset(self.loops_around(op))
        return frozenset(loops)

    def is_fixed_in(self, value: Value, loop: Operation) -> bool:
        """Whether it is the same wherever and whenever one run of `loop` computes it."""
        return not any(map(loop.contains, self.varies_in(value)))

    def is_steady(self, form: Polynomial, loop: Operation) -> bool:
        return all(self.is_fixed_in(self.values[name], loop) for name in form.unknowns)

    # Polynomials

    def polynomial(self, value: Value) -> Polynomial:
        value = self.resolve(value)
        if value not in self._polynomials:
            form = self._expand(value)
            if form is None or len(form.terms) > MOST_TERMS:
                form = Polynomial.unknown(self.unknown(value))
            self._polynomials[value] = form
        return self._polynomials[value]

    def _expand(self, value: Value) -> Polynomial | None:
        op, type_, number = value.owner, value.type, integer_of(value)
        if not isinstance(type_, IntType) or type_.width < 32:
            return None if number is None else Polynomial.number(number)
        narrow = not type_.signed and type_.width < 64
        if number is not None:
            return (
                None
                if not type_.signed and number >> type_.width - 1
                else Polynomial.number(number)
            )
        if isinstance(op, arith.Conversion) and isinstance(source := op.operand.type, IntType):
            keeps_value = type_.width == 64 or (type_.signed and source.width < type_.width)
            return self.polynomial(op.operand) if keeps_value else None
        if not isinstance(op, arith.AddI | arith.SubI | arith.MulI):
            return None
        self.may_wrap |= narrow
        lhs, rhs = self.polynomial(op.lhs), self.polynomial(op.rhs)
        if isinstance(op, arith.MulI):
            product = lhs * rhs
            tame = all(len(names) < 5 and abs(f) < 1 << 30 for names, f in product.terms.items())
            return product if tame else None
        return lhs + rhs if isinstance(op, arith.AddI) else lhs - rhs

    def levels(self, loop: CountedLoop) -> list[Level]:
        if loop not in self._levels:
            self._levels[loop] = [self._level(loop, at) for at in range(len(loop.lower))]
        return self._levels[loop]

    def _level(self, loop: CountedLoop, at: int) -> Level:
        name = self.unknown(loop.indices[at])
        first, limit = self.polynomial(loop.lower[at]), self.polynomial(loop.upper[at])
        step = self.polynomial(loop.step[at]).constant
        if step is None and isinstance(loop, scf.SteppedLoop):
            step = 1
        if not step:
            return Level(loop, name, None, None, 1)
        inclusive = loop.attributes.get("inclusive", ())
        gap = 0 if inclusive and inclusive[at] else 1
        if step > 0:
            return Level(loop, name, first, limit - gap, step)
        return Level(loop, name, limit + gap, first, -step, rises=False)

    def levels_around(self, op: Operation) -> list[Level]:
        """Innermost first."""
        loops = (loop for loop in self.loops_around(op) if isinstance(loop, CountedLoop))
        return [level for loop in loops for level in reversed(self.levels(loop))]


def own_storage(loop: Operation) -> set[Value]:
    """The copies and accumulators that a loop's clauses give its iterations."""
    own = set(loop.accumulators) if isinstance(loop, acc.Loop | scf.Parallel) else set()
    if isinstance(loop, acc.Loop):
        own.update(loop.privates, loop.firstprivates, loop.reductions)
    return own
