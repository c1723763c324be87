"""Seeded random Fortran programs. Each case is a procedure that prints a digest of its data.

`python tests/generated/fortran_generator.py SEED` prints one.
"""

import re
import sys
import textwrap
from pathlib import Path
from typing import ClassVar

from fortran_expressions import FortranExpressions
from regions import DOUBLE, INTEGER, LOGICAL, LONG, NUMBERS, SIZES, Index, Variable

SUPPORT = (Path(__file__).parent / "support.f90").read_text()
STORAGE = [
    *("local", "automatic", "allocatable", "module", "module allocatable", "component"),
    *("allocatable component", "assumed shape", "explicit shape", "allocatable dummy", "pointer"),
]


def spelled(type_):
    return f"{type_.category}({type_.kind})"


def folded(line):
    sentinel = line[:5] if line.startswith("!$") else ""
    return f" &\n{sentinel} ".join(textwrap.wrap(line, 110, break_on_hyphens=False))


class Generator(FortranExpressions):
    LOOP = "do"
    REDUCTIONS: ClassVar = {
        "total": ("+", DOUBLE, "{} + {}"),
        "tally": ("+", LONG, "{} - {}"),
        "most": ("max", DOUBLE, "max({}, {})"),
        "least": ("min", INTEGER, "min({1}, {0})"),
        "bits": ("ieor", INTEGER, "ieor({}, {})"),
        "found": (".or.", LOGICAL, "{} .or. {}"),
    }

    def assign(self, target, value):
        return f"{target} = {value}"

    def loop(self, name, first, last, step, body):
        return [f"do {name} = {first}, {last}" + f", {step}" * (step != 1), *body, "end do"]

    def if_(self, test, body):
        return [f"if ({test}) then", *body, "end if"]

    def directive(self, text):
        return [f"!${' '.join(text.split())}"] if text else []

    def construct(self, name, clauses, body):
        end = name.replace(" ", " end ", 1)
        return [*self.directive(f"{name} {clauses}"), *body, *self.directive(end)]

    def whole(self, array):
        return array.name

    def needs_clauses(self):
        return any("%" in array.name for array in self.arrays)

    def reduced(self, name):
        return f"mod({name}, 50.0_8)"

    def bin(self, value):
        return f"bins(modulo({value}, 4))"

    def shape(self, array):
        rank = self.random.randint(1, len(array.bounds))
        return tuple(self.pick(0, *[1, 2, 3, 3, 4, 5, 6] * 4) for _ in range(rank))

    def array_statement(self, depth=2):
        array = self.pick(*self.arrays)
        shape = self.shape(array)

        def assignment(target=array):
            type_ = self.pick(target.type, self.pick(*NUMBERS))
            value = self.value(type_, self.random.randint(0, depth), self.pick(*[shape] * 5, ()))
            return f"{self.section(target, shape, self.whole_arrays)} = {value}"

        if self.chance(0.7):
            return [assignment()]
        masks = [self.value(LOGICAL, 1, shape) for _ in range(2)]
        lines = [f"where ({masks[0]})", assignment(), f"elsewhere ({masks[1]})", assignment()]
        return [
            *lines[: self.pick(2, 4)],
            *["elsewhere", assignment()] * self.pick(0, 1),
            "end where",
        ]

    def array_statements(self):
        return self.array_statement(1) if self.chance(0.6) else []

    def forall(self):
        array = self.pick(*self.arrays)
        indices = [self.index(name) for name in ("f1", "f2")[: len(array.bounds)]]
        header = ", ".join(f"{name} = {low}:{high}" for name, low, high in indices)
        with self.using(indices=indices, whole_arrays=False):
            subscripts = list(map(self.subscript, array.bounds, [*indices, None]))
            target = self.subscripted(array, subscripts)
            if self.chance(0.5):
                mask = f", {self.value(LOGICAL, 1)}" * self.pick(0, 1)
                return [f"forall ({header}{mask}) {target} = {self.value(array.type, 2)}"]
            with self.using(arrays=[e for e in self.arrays if e.name != "alias"], owned={}):
                self.owned[array.name] = target
                store = [self.store(array)] if array.name != "alias" else []
                return [f"do concurrent ({header})", *store, "end do"]

    def call(self):
        """A section goes to each kind of dummy; the other argument is a copy."""
        array, scalar = self.pick(*self.arrays), self.pick(*self.scalars)
        extent, amount = self.random.randint(1, 5), f"({self.value(INTEGER, 1)})"
        part = self.section(array, (extent,))
        forms = [
            [f"call bump({part}, {amount})"],
            [f"call bump({scalar.name}, by={amount})"],
            [f"call bump({self.element(array)})"],
            [f"associate (part => {part})", f"part = part({extent}:1:-1)", "end associate"],
            [f"grown = [grown(:min(3, size(grown))), {self.value(INTEGER, 1, (extent,))}]"],
            [f"pair = pair + duo({amount}, {self.value(INTEGER, 1, (extent,))})"],
            ["spare = pair", f"call pair%turn({amount})", "pair%v(1) = spare%v(size(spare%v))"],
            [f"text({extent}:) = text(:{extent + 2}) // achar(65 + modulo({amount}, 26))"],
            [f"write (text, '(i4, f7.1)') {amount}, {self.value(DOUBLE, 1)}"],
            ["line = trim(adjustl(text(3:))) // line(:min(4, len(line)))"],
            [f"{scalar.name} = index(line, text({extent}:{extent})) + len_trim(text)"],
        ]
        if array.type == INTEGER:
            names = "explicit", "shaped", "contiguous_"
            forms += [[f"call {name}({part}, {extent}, {amount})"] for name in names] * 2
        return self.pick(*forms)

    def block(self, depth):
        return [line for _ in range(self.pick(1, 2)) for line in self.statement(depth - 1)]

    def statement(self, depth):
        forms = ["scalar", "element", "array", "array", "array", "forall", "call", "call"]
        forms += ["if", "do", "do", "while", "select", "goto"] * (depth > 0)
        match self.pick(*forms, *["leave"] * bool(self.indices)):
            case "scalar":
                return [f"{self.pick(*self.scalars).name} = {self.value(self.pick(*NUMBERS), 3)}"]
            case "element":
                return [self.store(self.pick(*self.arrays))]
            case "array":
                return self.array_statement()
            case "forall":
                return self.forall()
            case "call":
                return self.call()
            case "leave":
                return [f"if ({self.value(LOGICAL, 1)}) {self.pick('exit', 'cycle')}"]
            case "if":
                rest = [f"else if ({self.value(LOGICAL, 1)}) then", *self.block(depth), "else"]
                body = self.block(depth) + (rest + self.block(depth)) * self.pick(0, 1)
                return self.if_(self.value(LOGICAL, 2), body)
            case "do":
                index = self.index(f"d{depth}")
                with self.using(indices=[*self.indices, index]):
                    lines = self.counted(index, self.block(depth))
                return [*lines, f"tally = tally + {index.name}"]
            case "while":
                name = f"d{depth}"
                head = f"do while ({name} < 3 .and. {self.value(LOGICAL, 1)})"
                with self.using(indices=[*self.indices, Index(name, 1, 3)]):
                    return [
                        f"{name} = 0",
                        head,
                        f"{name} = {name} + 1",
                        *self.block(depth),
                        "end do",
                    ]
            case "select":
                lines = [f"select case ({self.value(self.pick(INTEGER, LONG), 1)})"]
                for label in self.some(["(:-9)", "(0, 2:7)", "(20:)", "default"], 3):
                    lines += [f"case {label}", *self.block(depth)]
                return [*lines, "end select"]
        self.label += 1
        label = self.label
        return [
            f"if ({self.value(LOGICAL, 1)}) go to {label}",
            *self.block(depth),
            f"{label} continue",
        ]

    def declare(self, name, parts):
        """An array, with its lines in the module, the case and the case's caller."""
        type_, storage = self.pick(*NUMBERS), self.pick(*STORAGE)
        lows = [self.pick(1, 1, 0, -3) for _ in range(self.pick(1, 2, 2, 2, 3 - (self.size > 30)))]
        bounds = tuple((low, low + self.size - 1 + self.pick(0, 0, 1, 3)) for low in lows)
        fixed = ", ".join(f"{low}:{high}" for low, high in bounds)
        varying = ", ".join(f"{low}:n + ({high - self.size})" for low, high in bounds)
        open_, kind = ", ".join(":" * len(lows)), spelled(type_)
        deferred = f"{kind}, allocatable, target :: {name}({open_})"
        if storage in ("assumed shape", "explicit shape", "pointer"):
            step = self.pick(1, 1, 2, -1)
            extents = [(high - low + 1) * abs(step) for low, high in bounds]
            ranges = ", ".join(f"{e}:1:-1" if step < 0 else f"::{step}" for e in extents)
            actual = f"{name}({ranges})" if step != 1 else name
            parts["caller"].append(f"{kind}, target :: {name}({str(extents)[1:-1]})")
            parts["before"].append(f"{name} = 1")
            parts["after"].append(f"call show(reshape(dble({name}), [size({name})]))")
            parts["actuals"].append(actual)
            parts["dummies"].append(name)
        starts = ", ".join(f"{low}:" for low in lows)
        where, declaration = {
            "local": ("case", f"{kind}, target :: {name}({fixed})"),
            "automatic": ("case", f"{kind}, target :: {name}({varying})"),
            "allocatable": ("case", deferred),
            "module": ("module", f"{kind}, target :: {name}({fixed})"),
            "module allocatable": ("module", deferred),
            "component": ("type", f"{kind} :: {name}({fixed})"),
            "allocatable component": ("type", deferred.replace(", target", "")),
            "assumed shape": ("case", f"{kind}, target, intent(inout) :: {name}({starts})"),
            "explicit shape": ("case", f"{kind}, target :: {name}({varying})"),
            "allocatable dummy": ("case", deferred),
            "pointer": ("case", f"{kind}, target :: {name}({open_})"),
        }[storage]
        parts[where].append(declaration)
        if storage == "allocatable dummy":
            for part, text in (("caller", deferred), ("actuals", name), ("dummies", name)):
                parts[part].append(text)
        elif storage == "pointer":
            parts["case"].append(f"{kind}, pointer :: {name}p({open_})")
            parts["start"].append(f"{name}p({starts}) => {name}")
            name += "p"
        name = f"box%{name}" if where == "type" else name
        if "allocatable" in storage:
            parts["start"].append(f"allocate ({name}({varying}))")
        parts["start"].append(
            f"{name} = reshape(noise(size({name}), {self.random.randint(1, 99)}), shape({name}))"
        )
        return Variable(name, type_, bounds)

    def case(self, number):
        names = "module", "type", "case", "start", "caller", "before", "after", "actuals", "dummies"
        parts = {name: [] for name in names}
        on_device = self.chance(0.6)
        self.size, self.label = self.pick(*SIZES) if on_device else 6, 0
        self.arrays = [self.declare(name, parts) for name in "abc"]
        self.scalars = [Variable(name, self.pick(*NUMBERS)) for name in ("x", "y")]
        for name, type_, _ in self.scalars:
            parts[self.pick("case", "case", "module")].append(f"{spelled(type_)} :: {name}")
            parts["start"].append(f"{name} = {self.literal(type_)}")
        shown = [f"call show(reshape(dble({e.name}), [size({e.name})]))" for e in self.arrays]
        if on_device:
            body = [line for _ in range(2) for line in self.data_region()]
        else:
            array = self.pick(*self.arrays)
            parts["case"].append(f"{spelled(array.type)}, pointer :: alias(:)")
            parts["start"].append(f"alias => {self.section(array, (6,))}")
            alias = Variable("alias", array.type, ((1, 6),))
            with self.using(whole_arrays=True, arrays=[*self.arrays, alias]):
                body = [line for _ in range(6) for line in self.statement(2)]
            parts["case"] += ["type(duo) :: pair, spare", "integer, allocatable :: grown(:)"]
            parts["case"] += ["character(12) :: text", "character(:), allocatable :: line"]
            parts["start"] += [
                "pair = duo(1, [2, 3])",
                "grown = [4]",
                "text = 'abc'",
                "line = 'de'",
            ]
            shown.append("print *, pair%k, pair%v, grown, text, line")
        inside = self.chance(0.25)
        lines = [
            *(f"module data{number}", "use support", "implicit none", *parts["module"]),
            *("type holder", "integer :: pad = 7", *parts["type"], "end type", "contains"),
            *(f"subroutine work({', '.join(['n', *parts['dummies']])})",),
            f"integer{self.pick(', value', ', intent(in)', '')} :: n",
            *(*parts["case"], "type(holder), target :: box"),
            "integer :: i, j, k, l, m, d1, d2, f1, f2, step, w(3), bins(0:3), least, bits",
            *("real(8) :: t, total, most", "integer(8) :: tally", "logical :: found"),
            "total = 0.5; tally = 3; most = -200; least = 200; bits = 5; found = .false.; bins = 0",
            *parts["start"],
            *(["call inner"] if inside else body),
            *(*shown, "print *, x + 0, y + 0, total, tally, most + 0, least, bits, found, bins"),
            *(["contains", "subroutine inner", *body, "end subroutine"] if inside else []),
            *("end subroutine", f"subroutine case{number}", *parts["caller"], *parts["before"]),
            f"print *, 'case {number}'",
            f"call work({', '.join([str(self.size), *parts['actuals']])})",
            *(*parts["after"], "end subroutine", "end module"),
        ]
        return "\n".join(map(folded, lines))


def generate(seed, cases=range(8)):
    """Each case depends only on the seed and its number, so a failing one can be had alone."""
    modules = [Generator(f"{seed} {number}").case(number) for number in cases]
    uses = [f"use data{number}, only: case{number}" for number in cases]
    calls = [re.sub(r".*: ", "call ", use) for use in uses]
    return "\n".join([SUPPORT, *modules, "program generated", *uses, *calls, "end program\n"])


if __name__ == "__main__":
    print(generate(int(sys.argv[1]), list(map(int, sys.argv[2:])) or range(8)))
