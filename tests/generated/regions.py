"""Random compute and data regions, in either language, that are right with directives on or off.

Every value is a small whole number or half, so reductions are exact in any order.
"""

import random
from contextlib import contextmanager
from typing import NamedTuple


class Type(NamedTuple):
    category: str
    kind: int


INTEGER, LONG = Type("integer", 4), Type("integer", 8)
DOUBLE, LOGICAL = Type("real", 8), Type("logical", 4)
NUMBERS = [INTEGER, INTEGER, LONG, Type("integer", 2), Type("real", 4), DOUBLE, DOUBLE]
SIZES = 6, 13, 29, 130, 130
"""The host gives threads only to loops with enough work."""


class Variable(NamedTuple):
    name: str
    type: Type
    bounds: tuple[tuple[int, int], ...] = ()


class Index(NamedTuple):
    name: str
    low: int
    high: int


class Regions:
    """A language adds the syntax, and `value`."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.size = 6
        """No array has fewer elements in any dimension. The variable `n` holds it."""
        self.arrays = []
        self.scalars = []
        self.indices = []
        self.owned = {}
        """For an array that a parallel loop writes, the only element that an iteration may use."""

    def pick(self, *choices):
        return self.random.choice(choices)

    def chance(self, probability):
        return self.random.random() < probability

    def some(self, choices, most=2):
        return self.random.sample(choices, min(len(choices), self.random.randint(1, most)))

    @contextmanager
    def using(self, **changes):
        before = {name: getattr(self, name) for name in changes}
        vars(self).update(changes)
        yield
        vars(self).update(before)

    def subscript(self, bounds, index=None):
        low, high = bounds
        if index is None and (not self.indices or self.chance(0.15)):
            return str(self.random.randint(low, high))
        name, first, last = index or self.pick(*self.indices)
        shift = self.pick(0, 0, self.random.randint(0, high - low - (last - first)))
        if self.chance(0.12):
            return f"{low + shift + last} - {name}"
        return f"{name} + {low + shift - first}".replace("+ -", "- ").removesuffix(" + 0")

    def element(self, array):
        if array.name in self.owned:
            return self.owned[array.name]
        return self.subscripted(array, [self.subscript(bounds) for bounds in array.bounds])

    def index(self, name):
        low = self.pick(0, 1, 1, -2)
        return Index(name, low, low + self.size - 1 - self.pick(0, 0, 1, 2))

    def counted(self, index, body):
        name, low, high = index
        last = self.pick(str(high), f"n + {high - self.size}".replace("+ -", "- "))
        if self.chance(0.03):
            return self.loop(name, str(low), f"n - {self.size - low + 1}", 1, body)
        step = self.pick(1, 1, 1, 1, 1, 1, 2, -1, -3)
        return self.loop(name, *((str(low), last) if step > 0 else (last, str(low))), step, body)

    def store(self, array):
        return self.assign(self.element(array), self.value(array.type, 2))

    def scratch(self, family, vector):
        """Lines that define private data, their names, and the values that they give."""
        inner = self.index("l")
        match self.pick("scalar", "sum", "array", None):
            case "scalar":
                return [self.assign("t", self.value(DOUBLE, 1))], ["t"], [Variable("t", DOUBLE)]
            case "sum":
                with self.using(indices=[*self.indices, inner]):
                    body = [self.assign("t", f"t + {self.value(DOUBLE, 1)}")]
                heads = ["loop seq", "loop vector reduction(+:t)" if vector else "loop seq"]
                head = self.pick(*heads) if family == "acc" else "simd reduction(+:t)"
                lines = [
                    self.assign("t", "0"),
                    *self.directive(f"{family} {head}") * self.pick(0, 1),
                ]
                lines += [*self.counted(inner, body), self.assign("t", self.reduced("t"))]
                return lines, ["t"], [Variable("t", DOUBLE)]
            case "array":
                work = Variable("w", INTEGER, ((1, 3),))
                with self.using(indices=[*self.indices, Index("l", 1, 3)]):
                    body = [self.assign(self.subscripted(work, ["l"]), self.value(INTEGER, 1))]
                values = [Variable(self.subscripted(work, [each]), INTEGER) for each in "13"]
                return self.loop("l", "1", "3", 1, body), ["w"], values
        return [], [], []

    def nest(self, family, independent, vector):
        """Returns the indices, the innermost body, the private names and the reduction clauses."""
        written = self.some(self.arrays)
        depth = self.random.randint(1, min(len(array.bounds) for array in written))
        indices = [self.index(name) for name in "kji"[-depth:]]
        with self.using(indices=indices, owned={}):
            for array in written if independent else ():
                by = [*indices, *[None] * (len(array.bounds) - depth)]
                by = self.pick(by[::-1], by, self.random.sample(by, len(by)))
                self.owned[array.name] = self.subscripted(
                    array, list(map(self.subscript, array.bounds, by))
                )
            body, private, values = self.scratch(family, vector)
            reductions = []
            with self.using(scalars=self.scalars + values * 3):
                for array in written:
                    store = [self.store(array)]
                    body += self.if_(self.value(LOGICAL, 1), store) if self.chance(0.3) else store
                for name, (operator, type_, form) in self.some(list(self.REDUCTIONS.items())):
                    if self.chance(0.5):
                        body.append(self.assign(name, form.format(name, self.value(type_, 1))))
                        reductions.append(f"reduction({operator}:{name})")
                if self.chance(0.15):
                    bin_ = self.bin(self.value(INTEGER, 1))
                    body += self.directive(f"{family} atomic update")
                    body.append(self.assign(bin_, f"{bin_} + {self.value(INTEGER, 0)}"))
        return indices, body, private, " ".join(reductions)

    def wrapped(self, indices, heads, body):
        for index, head in zip(indices[::-1], heads[::-1], strict=True):
            body = [*self.directive(head), *self.counted(index, body)]
        return body

    def acc_loops(self, construct):
        """A nest without its outermost directive, that directive's clauses, and its reductions."""
        mode = self.pick("", "", "", "", "auto", "seq")
        if construct == "kernels":
            mode = self.pick("independent", "", "", "auto")
        independent = mode == "independent" or (construct == "parallel" and not mode)
        shape = self.pick("collapse", "tile", "levels", "levels", "plain") if independent else ""
        indices, body, private, reductions = self.nest(
            "acc", independent or self.chance(0.4), shape == "plain"
        )
        private = f"private({private[0]})" if private else ""
        depth = len(indices)
        if shape in ("collapse", "tile"):
            sizes = ", ".join(self.pick("2", "4", "*") for _ in indices)
            joined = f"collapse({depth})" if shape == "collapse" else f"tile({sizes})"
            clauses = [f"{self.pick('', 'gang', 'gang vector')} {joined} {private}"]
        else:
            levels = self.pick(["gang", "worker", "vector"], ["gang", "vector", ""], [""] * 3)
            clauses = (levels if shape == "levels" else [""] * 3)[:depth]
            clauses[-1] += f" {private}"
        if construct == "kernels" and not independent and self.chance(0.6):
            return self.wrapped(indices, [None] * depth, body), None, ""
        heads = [f"acc loop {mode} {each} {reductions}" for each in clauses[1:]]
        heads = [None, *heads, *[None] * (depth - len(clauses))]
        return self.wrapped(indices, heads, body), f"{mode} {clauses[0]} {reductions}", reductions

    def acc_region(self, queue):
        construct = self.pick("parallel", "parallel", "parallel", "kernels", "kernels", "serial")
        loops, clauses, reductions = self.acc_loops(construct)
        options = [queue, self.pick("", "", "", "num_gangs(3)", "vector_length(32)")]
        if construct == "serial" or "seq" in (clauses or ""):
            options.pop()
        if construct != "kernels" and self.chance(0.2):
            options.append(f"firstprivate({self.scalars[0].name})")
        options = " ".join(options)
        if clauses is not None and self.chance(0.7):
            return [*self.directive(f"acc {construct} loop {clauses} {options}"), *loops]
        loops = [*self.directive(clauses and f"acc loop {clauses}"), *loops]
        if construct == "kernels":
            loops += self.array_statements()
            more, clauses, _ = self.acc_loops(construct)
            loops += [*self.directive(clauses and f"acc loop {clauses}"), *more]
            reductions = ""
        return self.construct(f"acc {construct}", f"{reductions} {options}", loops)

    def omp_region(self, _):
        indices, body, private, reductions = self.nest("omp", True, True)
        private = f"private({', '.join([*private, 'l'])})"
        parallel, depth = f"parallel {self.LOOP}", len(indices)
        if depth > 1 and self.chance(0.4):
            heads = ["omp target teams distribute", f"omp {parallel} collapse({depth - 1})"]
            heads = [f"{heads[0]} {reductions}", f"{heads[1]} {private} {reductions}"]
        else:
            form = self.pick(f"teams distribute {parallel}", parallel, "teams distribute")
            schedule = self.pick("", "", "schedule(static, 2)") if parallel in form else ""
            heads = [f"omp target {form} collapse({depth}) {schedule} {private} {reductions}"]
        return self.wrapped(indices, heads + [None] * (depth - len(heads)), body)

    def data_region(self):
        """Regions, with host code between them that needs the data to move."""
        family = self.pick("acc", "acc", "omp")
        region = self.acc_region if family == "acc" else self.omp_region
        everything = ", ".join(map(self.whole, self.arrays))
        kind = self.pick("implicit", "structured", "dynamic")
        if kind == "implicit" and not self.needs_clauses():
            return region("")
        queue = self.pick("", "", "async(1)", "async") if family == "acc" else ""
        wait = self.directive("acc wait") if queue else []
        to_host, to_device, data, copy, enter, leave = {
            "acc": (
                *("update self({})", "update device({})", "data", "copy({})"),
                *("enter data copyin({})", "exit data copyout({})"),
            ),
            "omp": (
                *("target update from({})", "target update to({})", "target data"),
                *("map(tofrom: {})", "target enter data map(to: {})"),
                "target exit data map(from: {})",
            ),
        }[family]
        body = [*region(queue), *wait]
        if self.chance(0.5):
            array = self.pick(*self.arrays)
            body += self.directive(f"{family} {to_host.format(self.whole(array))} {queue}") + wait
            with self.using(arrays=[array]):
                body.append(self.store(array))
            body += self.directive(f"{family} {to_device.format(self.whole(array))} {queue}")
            body += [*region(queue), *wait]
        if self.chance(0.3):
            body = self.loop("step", "1", "2", 1, body)
        if kind == "structured":
            return self.construct(f"{family} {data}", copy.format(everything), body)
        first, last = (self.directive(f"{family} {e.format(everything)}") for e in (enter, leave))
        return first + body + last
