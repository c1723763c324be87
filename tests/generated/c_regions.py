"""Random C functions with directives, over arrays held in each of the ways that C allows."""

from typing import ClassVar

from regions import DOUBLE, INTEGER, LOGICAL, LONG, NUMBERS, SIZES, Regions, Type, Variable

NAMES = {
    INTEGER: "int",
    LONG: "long",
    Type("integer", 2): "short",
    DOUBLE: "double",
    Type("real", 4): "float",
    LOGICAL: "int",
}
FORMS = {
    "integer": [
        *("(({} * {} - {}) % 97)", "(-{})", "({} / 3)", "({} & 63)", "({p} ? {} : {})"),
        *("(int){r}", "blend({}, {})", "abs((int){})"),
    ],
    "real": ["fmod({} + {}, 50)", "trunc({} * {} / 128)", "fmax({}, {})", "({i} / 2.0)", "(-{})"],
    "logical": ["({i} > {i})", "({r} <= {i})", "({} && {} || 0)", "(!{})"],
}
SUPPORT = """#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#define FILL(a, n, seed) for (long e = 0; e < (n); e++) \\
    (a)[e] = (e + seed) * (e + 7) * 37 % 151 - 60;
#define DIGEST(a, n) { long d = 0; \\
    for (long e = 0; e < (n); e++) d = (d * 31 + (long)((a)[e] * 2)) % 1000000007; \\
    printf("%ld\\n", d); }
#pragma acc routine seq
static inline int blend(int x, int y) { return (x * 3 - y) % 53; }
"""


class CRegions(Regions):
    LOOP = "for"
    REDUCTIONS: ClassVar = {
        "total": ("+", DOUBLE, "{} + {}"),
        "tally": ("+", LONG, "{} - {}"),
        "most": ("max", DOUBLE, "fmax({}, {})"),
        "bits": ("^", INTEGER, "{} ^ {}"),
        "found": ("||", LOGICAL, "{} || {}"),
    }

    def subscripted(self, array, subscripts):
        if array.name not in self.flat:
            return array.name + "".join(f"[{each}]" for each in subscripts)
        offset = subscripts[0]
        for subscript, (_, high) in zip(subscripts[1:], array.bounds[1:], strict=True):
            offset = f"({offset}) * (n + {high + 1 - self.size}) + {subscript}"
        return f"{array.name}[{offset}]"

    def value(self, type_, depth):
        if depth > 0:
            form = self.pick(*FORMS[type_.category])
            for mark, kind in (("{i}", INTEGER), ("{r}", DOUBLE), ("{p}", LOGICAL), ("{}", type_)):
                while mark in form:
                    form = form.replace(mark, self.value(kind, depth - self.pick(1, 2)), 1)
            return form
        if self.chance(0.6):
            text = self.element(self.pick(*self.arrays))
        else:
            text = self.pick(
                *(e.name for e in self.scalars), *(f"({e.name} % 64)" for e in self.indices), "7"
            )
        return f"({text} > 3)" if type_ == LOGICAL else f"({NAMES[type_]}){text}"

    def assign(self, target, value):
        if value.startswith(f"{target} + ") and self.chance(0.6):
            return f"{target} += {value.removeprefix(f'{target} + ')};"
        return f"{target} = {value};"

    def loop(self, name, first, last, step, body):
        test = f"{name} >= {last}" if step < 0 else f"{name} {self.pick('<=', '< 1 +')} {last}"
        advance = {1: f"{name}++", -1: f"--{name}"}.get(step, f"{name} += {step}")
        declared = self.pick("int ", "int ", "long ")
        return [f"for ({declared}{name} = {first}; {test}; {advance}) {{", *body, "}"]

    def if_(self, test, body):
        return [f"if ({test}) {{", *body, "}"]

    def directive(self, text):
        return [f"#pragma {' '.join(text.split())}"] if text else []

    def construct(self, name, clauses, body):
        return [*self.directive(f"{name} {clauses}"), "{", *body, "}"]

    def whole(self, array):
        return array.name + self.sections[array.name]

    def needs_clauses(self):
        return any(self.sections.values())

    def reduced(self, name):
        return f"fmod({name}, 50)"

    def bin(self, value):
        return f"bins[{value} & 3]"

    def array_statements(self):
        return []

    def declare(self, name, parts):
        type_ = self.pick(*NUMBERS)
        storage = self.pick("local", "global", "variable", "heap", "member", "parameter", "rows")
        rank = self.pick(1, 2, 2, 2, 3 - (self.size > 30))
        extents = [self.size + self.pick(0, 0, 1, 3) for _ in range(rank)]
        fixed = "".join(f"[{extent}]" for extent in extents)
        sizes = [f"(n + {extent - self.size})" for extent in extents]
        kind, count = NAMES[type_], " * ".join(sizes)
        memory, section = f"malloc({count} * sizeof({kind}))", ""
        match storage:
            case "local":
                parts["start"].append(f"{kind} {name}{fixed};")
            case "global":
                name += f"_{self.number}"
                parts["file"].append(f"static {kind} {name}{fixed};")
            case "variable":
                parts["start"].append(f"{kind} {name}{''.join(f'[{each}]' for each in sizes)};")
            case "rows":
                rest = "".join(f"[{each}]" for each in sizes[1:])
                parts["start"].append(f"{kind} (*{name}){rest} = {memory};")
                section = "".join(f"[0:{each}]" for each in sizes)
            case "heap":
                parts["start"].append(f"{kind} *{self.pick('', 'restrict ')}{name} = {memory};")
            case "member":
                parts["members"].append(f"{kind} *{name};")
                name = f"{self.holder}{name}"
                parts["start"].append(f"{name} = {memory};")
            case "parameter":
                parts["parameters"].append(f"{kind} *{name}")
                parts["arguments"].append(memory)
        if storage in ("heap", "member", "parameter"):
            self.flat.add(name)
            section = f"[{self.pick('0', '')}:{count}]"
        self.sections[name] = section
        parts["start"].append(f"FILL(({kind} *){name}, {count}, {self.random.randint(1, 99)})")
        parts["end"].append(f"DIGEST(({kind} *){name}, {count})")
        parts["end"] += [f"free({name});"] * bool(section)
        return Variable(name, type_, tuple((0, extent - 1) for extent in extents))

    def case(self, number):
        parts = {e: [] for e in ("file", "members", "parameters", "arguments", "start", "end")}
        self.number, self.size, self.flat, self.sections = number, self.pick(*SIZES), set(), {}
        self.holder = self.pick("box.", "held->")
        self.arrays = [self.declare(name, parts) for name in "abc"]
        self.scalars = [Variable(name, self.pick(*NUMBERS)) for name in "xy"]
        body = [line for _ in range(2) for line in self.data_region()]
        return "\n".join(
            [
                *parts["file"],
                f"static void work{number}({', '.join(['int n', *parts['parameters']])}) {{",
                f"struct {{ int pad; {' '.join(parts['members'])} }} box, *held = &box;",
                *(
                    f"{NAMES[e.type]} {e.name} = {self.random.randint(-9, 40)};"
                    for e in self.scalars
                ),
                "double t, total = 0.5, most = -200; long tally = 3;",
                "int l, w[4], bins[4] = {0}, bits = 5, found = 0;",
                *(*parts["start"], *body, *parts["end"], "DIGEST(bins, 4)"),
                'printf("%g %g %ld %d %d\\n", total, most + 0, tally, bits, found);\n}',
                f'static void case{number}(int n) {{ puts("case {number}");',
                f"work{number}({', '.join(['n', *parts['arguments']])}); }}",
                f"#define SIZE{number} {self.size}",
            ]
        )


def cases(seed, numbers):
    """The definitions, and the statements that run them."""
    functions = [CRegions(f"{seed} {number}").case(number) for number in numbers]
    calls = (f"case{number}(SIZE{number});" for number in numbers)
    return "\n".join([SUPPORT, *functions]), " ".join(calls)
