"""Random Fortran expressions of a given type and shape. No value exceeds 100 in magnitude."""

import math

from regions import DOUBLE, INTEGER, LOGICAL, NUMBERS, Regions, Type

# Each form's operands: `a` has the type and shape; `b` and `c` may be scalars; `i`, `r` and `p` are
# an integer, a real and a logical that may be scalars; `I` and `R` have the shape. K is the kind.
ELEMENTAL = {
    "integer": [
        *("mod({a} * {b} - {c}, 97_K)", "modulo({a} - {b} - {c}, 89_K)", "(-{a})", "abs({a})"),
        *("({a} / 3_K * 2_K)", "({a} / (abs({b}) + 1_K))", "mod(-{a}**2_K, 83_K)", "max({a}, {b})"),
        *("min({b}, {a}, {c})", "sign({a}, {b})", "merge({a}, {b}, {p})", "iand({a}, 63_K)"),
        *("ieor(iand({a}, 31_K), iand({b}, 63_K))", "ishft(iand({a}, 15_K), mod({i}, 3))"),
        *("nint({R}, K)", "floor({R}, K)", "ceiling({R}, K)", "int({R}, K)", "int({I}, K)"),
        *("int(blend(int({a}), {i}), K)", "int(blend(y=int({a}), x={i}), K)", "({a})"),
        *("int(popcnt({a}), K)", "int(blend(int({a})), K)", "(dim({a}, {b}) / 2_K)"),
    ],
    "real": [
        *("mod({a} + {b}, 50.0_K)", "modulo({a} * {i} - {b}, 60.0_K)", "aint({a} * {b} / 128)"),
        *("(-{a})", "abs({a})", "max({a}, {b})", "min({a}, {b})", "anint({a})", "real({I}, K)"),
        *("merge({a}, {b}, {p})", "real({R}, K)", "aint(sqrt(abs({a})))", "({I} / 2.0_K)"),
        *("aint({a}**2 / 128)", "real(halved(dble({a})), K)", "aint({a} / 4 - {b} / 2)"),
        "aint(aimag(cmplx({a}, {b}, K) * conjg(cmplx({c}, 2, K))) / 128)",
    ],
    "logical": [
        *("({I} > {i})", "({R} <= {r})", "({I} == {r})", "({R} /= {i})", "(.not. {a})"),
        *("({a} .and. {b} .or. {c})", "({a} .neqv. {b})", "({b} .eqv. .not. {a})", "btest({I}, 1)"),
    ],
}


class Operands(dict):
    def __init__(self, make):
        self.make = make

    def __missing__(self, letter):
        return self.make(letter)


class FortranExpressions(Regions):
    whole_arrays = False
    """Whether sections and array intrinsics may be used."""

    def subscripted(self, array, subscripts):
        return f"{array.name}({', '.join(subscripts)})"

    def literal(self, type_):
        if type_ == LOGICAL:
            return self.pick(".true.", ".false.")
        number = self.random.randint(-20, 40)
        text = f"{number / 2 if type_.category == 'real' else number}_{type_.kind}"
        return f"({text})" if number < 0 else text

    def converted(self, text, given, wanted):
        if given == wanted:
            return text
        if wanted == LOGICAL:
            return f"({text} > {self.literal(INTEGER)})"
        return f"{'real' if wanted.category == 'real' else 'int'}({text}, {wanted.kind})"

    def triplet(self, bounds, extent):
        low, high = bounds
        step = self.pick(1, 1, 1, -1, *[2, -2] * (2 * extent <= high - low + 2))
        span = (extent - 1) * abs(step)
        first = self.random.randint(low, high - max(span, 0))
        first, last = (first, first + span) if step > 0 else (first + span, first)
        if extent == 0:
            return f"{low + 1}:{low}"
        if step == 1:
            start = self.pick(first, f"n + ({first - self.size})")
            return f"{'' if first == low else start}:{'' if last == high else last}"
        return f"{first}:{last}:{step}"

    def section(self, array, shape, vectors=False):
        kept = sorted(self.random.sample(range(len(array.bounds)), len(shape)))
        subscripts = [self.subscript(bounds) for bounds in array.bounds]
        for position, extent in zip(kept, shape, strict=True):
            low, high = array.bounds[position]
            subscripts[position] = self.triplet((low, high), extent)
            if vectors and extent and self.chance(0.1):
                subscripts[position] = str(self.random.sample(range(low, high + 1), extent))
        return self.subscripted(array, subscripts)

    def leaf(self, type_, shape):
        arrays = [array for array in self.arrays if len(array.bounds) >= len(shape)]
        if arrays and (shape or self.chance(0.6)):
            array = self.pick(*arrays, *(each for each in arrays * 3 if each.type == type_))
            text = self.section(array, shape, True) if shape else self.element(array)
            return self.converted(text, array.type, type_)
        if shape:
            inner = self.leaf(type_, shape[1:])
            return f"spread({inner}, 1, {shape[0]})"
        if self.chance(0.25):
            return self.literal(type_)
        if self.indices and self.chance(0.3):
            return self.converted(f"mod({self.pick(*self.indices).name}, 64)", INTEGER, type_)
        scalar = self.pick(*self.scalars)
        return self.converted(scalar.name, scalar.type, type_)

    def value(self, type_, depth, shape=()):
        if depth <= 0:
            return self.leaf(type_, shape)
        if self.whole_arrays and 0 not in shape and self.chance(0.35):
            return self.transformed(type_, depth - 1, shape)

        def operand(letter):
            kinds = {"i": INTEGER, "r": self.pick(DOUBLE, Type("real", 4)), "p": LOGICAL}
            own = shape if letter in "aIR" else self.pick(shape, ())
            return self.value(kinds.get(letter.lower(), type_), depth - self.pick(1, 1, 2), own)

        form = self.pick(*ELEMENTAL[type_.category]).replace("K", str(type_.kind))
        return form.format_map(Operands(operand))

    def transformed(self, type_, depth, shape):
        """An intrinsic or a function whose result has another shape or order than its argument."""
        rank, extent = len(shape), self.random.randint(1, 4)
        at = self.random.randint(0, rank)
        wider, dim = (*shape[:at], extent, *shape[at:]), self.random.randint(1, max(rank, 1))

        def of(own, kind=type_):
            return self.value(kind, depth, own)

        def number(text, kind=INTEGER):
            return self.converted(
                f"mod({text}, {self.converted('47', INTEGER, kind)})", kind, type_
            )

        any_ = self.pick(*(each for each in NUMBERS if each.kind > 2))
        forms = []
        if rank < 3:
            along = f"dim={at + 1}"
            forms += [
                lambda: number(f"sum({of(wider, any_)}, {along})", any_),
                lambda: number(f"sum({of(wider, any_)}, {along}, mask={of(wider, LOGICAL)})", any_),
                lambda: number(f"{self.pick('max', 'min')}val({of(wider, any_)}, {along})", any_),
                lambda: number(f"{self.pick('max', 'min')}loc({of(wider, any_)}, {along})"),
                lambda: number(f"count({of(wider, LOGICAL)}, {along})"),
                lambda: number(
                    f"merge(3, 9, {self.pick('any', 'all')}({of(wider, LOGICAL)}, {along}))"
                ),
            ]
        if rank == 0:
            forms += [
                lambda: number(f"dot_product({of(wider, any_)}, {of(wider, any_)})", any_),
                lambda: number(f"sum(pack({of(wider, any_)}, {of(wider, LOGICAL)}))", any_),
                lambda: number(f"weighed({of((2, extent), INTEGER)})"),
                lambda: number(f"descend({extent}, {of((), INTEGER)})"),
                lambda: number(f"{self.pick('l', 'u')}bound({self.pick(*self.arrays).name}, 1)"),
            ]
        else:
            less = shape[: dim - 1] + shape[dim:]
            forms += [
                lambda: f"cshift({of(shape)}, {self.random.randint(-5, 5)}, {dim})",
                lambda: f"eoshift({of(shape)}, {self.random.randint(-2, 2)}, {of(())}, {dim})",
                lambda: f"spread({of(less)}, {dim}, {shape[dim - 1]})",
                lambda: f"reshape({of(shape[::-1])}, {list(shape)})",
            ]
        if rank == 1:
            forms += [
                lambda: f"[{of(())}, {of((shape[0] - 1,))}]" if shape[0] > 1 else f"[{of(())}]",
                lambda: (
                    number(f"[(m * {of((), INTEGER)}, m = 1, {shape[0]})]")
                    if depth == 0
                    else of(shape)
                ),
                lambda: number(f"{self.pick('reversed', 'running')}({of(shape, INTEGER)})"),
                lambda: number(
                    f"matmul({of((*shape, extent), any_)}, {of((extent,), any_)})", any_
                ),
            ]
        if rank == 2 and math.prod(shape) < 30:
            left, right = (shape[0], extent), (extent, shape[1])
            forms += [
                lambda: f"transpose({of(shape[::-1])})",
                lambda: number(f"matmul({of(left, any_)}, {of(right, any_)})", any_),
            ]
        return self.pick(*forms)()
