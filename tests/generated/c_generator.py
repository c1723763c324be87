"""Seeded random C programs with no undefined behaviour, which print every variable as they go.

`python tests/generated/c_generator.py SEED` prints one.
"""

import random
import sys
from typing import NamedTuple

import c_regions


class Kind(NamedTuple):
    name: str
    bits: int
    signed: bool = True
    real: bool = False


INT, UNSIGNED = Kind("int", 32), Kind("unsigned", 32, False)
LONG, DOUBLE = Kind("long", 64), Kind("double", 64, real=True)
INTEGERS = [
    *(Kind("_Bool", 1, False), Kind("signed char", 8), Kind("unsigned char", 8, False)),
    *(Kind("short", 16), Kind("unsigned short", 16, False), INT, INT, UNSIGNED, LONG),
    *(Kind("unsigned long", 64, False), Kind("long long", 64)),
]
KINDS = [*INTEGERS, Kind("float", 32, real=True), DOUBLE]
LITERALS = [
    *((str(value), INT) for value in (0, 1, 2, 3, 7, 31, 100, 255, 256, 65535, 2147483647)),
    *(("'a'", INT), ("017", INT), ("(-5)", INT), ("SMALL", INT), ("LARGE", INT)),
    *(("1u", UNSIGNED), ("0x80000000", UNSIGNED), ("4294967295u", UNSIGNED)),
    *(("3L", LONG), ("4294967296", LONG), ("(-9000000000)", LONG)),
    ("sizeof(struct record)", Kind("unsigned long", 64, False)),
]
REAL_LITERALS = [("0.5", DOUBLE), ("1e3", DOUBLE), ("0.1f", KINDS[-2]), ("(-2.75)", DOUBLE)]


class Expression(NamedTuple):
    text: str
    kind: Kind


def promoted(kind):
    return INT if kind.bits < 32 else kind


def common(left, right):
    kinds = promoted(left), promoted(right)
    return max(kinds, key=lambda kind: (kind.real, kind.bits, not kind.signed))


class Generator:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.places = []
        """Lvalues, as (the object, a template whose {} is any subscript, the type)."""
        self.free = []
        """Those that the full expression in hand may read."""
        self.writable = []
        self.count = 0

    def pick(self, *choices):
        return self.random.choice(choices)

    def fresh(self, prefix):
        self.count += 1
        return f"{prefix}{self.count}"

    def start_expression(self):
        """Each object is either written once, or only read, so nothing is unsequenced."""
        objects = sorted({place[0] for place in self.places})
        written = self.random.sample(objects, 3)
        self.free = [place for place in self.places if place[0] not in written]
        self.writable = [self.pick(*(p for p in self.places if p[0] == name)) for name in written]

    def place(self, choice, depth):
        _, template, kind = choice
        index = f"(unsigned){self.integer(depth - 1).text} % 3" if "{}" in template else ""
        return Expression(template.format(index), kind)

    def integer(self, depth):
        text, kind = self.expression(depth)
        return Expression(f"(int)limit({text})", INT) if kind.real else Expression(text, kind)

    def small(self, depth):
        """A value that can be added or multiplied without overflow."""
        text, kind = self.expression(depth)
        if kind.real:
            return Expression(f"({kind.name})limit({text})", kind)
        if kind.bits < 16 or (kind.bits >= 32 and not kind.signed and self.pick(True, False)):
            return Expression(text, kind)
        return Expression(f"({text} % 30011)", promoted(kind))

    def expression(self, depth):
        if depth <= 0:
            if self.random.random() < 0.7:
                return self.place(self.pick(*self.free), depth)
            return Expression(*self.pick(*LITERALS, *REAL_LITERALS))
        rules = self.arithmetic, self.bits, self.test, self.cast, self.choice, self.effect
        return self.pick(*rules, lambda depth: self.expression(0))(depth - 1)

    def arithmetic(self, depth):
        left, right = self.small(depth), self.small(depth)
        kind, operator = common(left.kind, right.kind), self.pick(*"+-*/%")
        if operator in "+-*" or kind.real:
            return Expression(
                f"({left.text} {operator.replace('%', '-').replace('/', '+')} {right.text})", kind
            )
        return Expression(f"({left.text} {operator} ({right.text} | 1))", kind)

    def bits(self, depth):
        left, operator = self.integer(depth), self.pick("&", "|", "^", ">>", "<<", "~")
        kind = promoted(left.kind)
        if operator == "~":
            return Expression(f"(~{left.text})", kind)
        right = self.integer(depth)
        if operator in "&|^":
            return Expression(f"({left.text} {operator} {right.text})", common(kind, right.kind))
        value = f"({left.text} & 255)" if operator == "<<" and kind.signed else left.text
        return Expression(f"({value} {operator} ({right.text} & 15))", kind)

    def test(self, depth):
        operator = self.pick("<", "<=", ">", ">=", "==", "!=", "&&", "||", "!")
        left = "" if operator == "!" else self.expression(depth).text
        return Expression(f"({left} {operator} {self.expression(depth).text})", INT)

    def cast(self, depth):
        kind = self.pick(*KINDS)
        if self.random.random() < 0.3:
            value = self.small(depth)
            return Expression(f"(- {value.text})", promoted(value.kind))
        return Expression(f"({kind.name}){self.value_for(kind, depth)}", kind)

    def value_for(self, kind, depth):
        return (self.expression(depth) if kind.real else self.integer(depth)).text

    def choice(self, depth):
        test, yes, no = (self.expression(depth) for _ in range(3))
        return Expression(f"({test.text} ? {yes.text} : {no.text})", common(yes.kind, no.kind))

    def effect(self, depth):
        if not self.writable or self.random.random() < 0.15:
            return Expression(f"tally({self.integer(depth).text})", INT)
        choice = self.writable.pop()
        target, kind = self.place(choice, depth)
        forms = [lambda: f"({target} = {self.value_for(kind, depth)})"]
        if not kind.real:
            forms.append(lambda: f"({target} {self.pick(*'&|^')}= {self.integer(depth).text})")
            forms.append(lambda: f"({target} >>= {self.integer(depth).text} & 7)")
        if kind.bits < 32 or not kind.signed or kind.real:
            forms.append(lambda: self.pick("({}++)", "({}--)", "(++{})", "(--{})").format(target))
            forms.append(lambda: f"({target} {self.pick(*'+-')}= {self.integer(depth).text} % 99)")
        text = self.pick(*forms)()
        if "{}" in choice[1] or self.random.random() < 0.7:
            return Expression(text, kind)
        # After a sequence point, the object can be read again.
        if self.pick(True, False):
            return Expression(f"({text}, {target})", kind)
        return Expression(f"({text} {self.pick('&&', '||')} {target} > 3)", INT)

    def full(self, rule):
        self.start_expression()
        return rule(self.random.randint(1, 4)).text

    def block(self, depth, jumps=()):
        outer, lines = list(self.places), []
        if self.random.random() < 0.4:
            name, kind = self.fresh("t"), self.pick(*KINDS)
            self.start_expression()
            lines.append(f"{kind.name} {name} = {self.value_for(kind, 2)};")
            self.places.append((name, name, kind))
        lines += [self.statement(depth, jumps) for _ in range(self.random.randint(1, 3))]
        self.places = outer
        return "{\n" + "\n".join(lines) + "\n}"

    def statement(self, depth, jumps):
        form = self.pick("effect", "if", "for", "while", "do", "switch", "goto", "jump", "copy")
        name, count = self.fresh("n"), self.random.randint(0, 4)
        in_loop = (*jumps, "break", "continue")
        if depth <= 0 or form == "effect":
            return self.full(self.effect) + ";"
        test = self.full(self.expression)
        match form:
            case "if":
                rest = f" else {self.block(depth - 1, jumps)}" if count % 2 else ""
                return f"if ({test}) {self.block(depth - 1, jumps)}{rest}"
            case "for":
                step = f"{name}++, {self.full(self.effect)}"
                body = self.block(depth - 1, in_loop)
                return f"for (int {name} = 0; {name} < {count}; {step}) {body}"
            case "while":
                body = self.block(depth - 1, in_loop)
                return f"{{ int {name} = {count}; while ({name}-- && {test}) {body} }}"
            case "do":
                body = self.block(depth - 1, in_loop)
                return f"{{ int {name} = 0; do {body} while (++{name} < {count} && {test}); }}"
            case "switch":
                selector = self.full(self.integer)
                labels = self.random.sample(["case 0", "case 1", "case 2", "case -1", "default"], 3)
                cases = (
                    f"{label}: {self.block(depth - 1, (*jumps, 'break'))} {self.pick('break;', '')}"
                    for label in labels
                )
                return f"switch ({selector} % 3) {{ {' '.join(cases)} }}"
            case "goto":
                return f"{self.block(depth - 1, (*jumps, f'goto {name}'))} {name}:;"
            case "jump" if jumps:
                return f"if ({test}) {self.pick(*jumps)};"
        return self.pick("r = changed(*p);", "*p = changed(r);", "p = p == &r ? &s : &r;")

    def program(self, blocks, functions, calls):
        declarations, members, locals_ = [], [], []
        for index in range(5):
            kind, field = self.pick(*KINDS), self.pick(*KINDS)
            declarations.append(
                f"static {kind.name} g{index} = {index * 50}, a{index}[3][3] = {{1, 2}};"
            )
            self.places.append((f"g{index}", f"g{index}", kind))
            forms = f"a{index}[1][{{}}]", f"(*(*a{index} + {{}}))", f"a{index}[{{}}][2]"
            self.places.append((f"a{index}", self.pick(*forms), kind))
            locals_.append(f"{field.name} v{index} = {index};")
            self.places.append((f"v{index}", f"v{index}", field))
            width = self.random.randint(2, 20) if index % 2 else 0
            field = self.pick(INT, UNSIGNED) if width else field
            members.append(f"{field.name} m{index}{f' : {width}' * bool(width)};")
            held = field._replace(bits=width) if width else field
            self.places += [("record", f"{owner}m{index}", held) for owner in ("r.", "s.", "p->")]
        shown = " ".join(
            f'printf("%a ", (double){text});'
            if kind.real
            else f'printf("%lld ", (long long){text});'
            for _, template, kind in self.places
            for text in sorted({template.format(index) for index in range(3)})
        )
        body = "\n".join(f"{self.block(3)}\nSHOW" for _ in range(blocks))
        return f"""{functions}
#define SHOW {shown} printf("%u\\n", calls);
enum {{ SMALL = -3, LARGE = 1 << 20 }};
static struct record {{ {" ".join(members)} }} s = {{1, 1, 1}};
{" ".join(declarations)}
static unsigned calls;
static int tally(int value) {{ calls += value; return value / 2; }}
static double limit(double value) {{ return value > -1000 && value < 1000 ? value : 1; }}
static struct record changed(struct record given) {{ given.m1 ^= 1; return given; }}
int main(void) {{
struct record r = {{.m2 = 1}}, *p = &s; {" ".join(locals_)}
{body}
{calls}
}}
"""


def generate(seed, cases=range(8)):
    """`cases` numbers the functions with directives. `main` has a block of plain C for each."""
    return Generator(seed).program(len(cases), *c_regions.cases(seed, cases))


if __name__ == "__main__":
    print(generate(int(sys.argv[1]), list(map(int, sys.argv[2:])) or range(8)))
