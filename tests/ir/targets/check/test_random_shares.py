"""A team's successive loops, checked by whatever shortcut fits. A simulation says which race."""

import json
import os
import random
from collections import defaultdict
from itertools import combinations, product
from typing import NamedTuple

SIZE, CASES = 4000, int(os.environ.get("ACCOMP_RANDOM_CASES", 40))
ARRAYS = {"a": "double", "b": "double", "c": "int"}


class Element(NamedTuple):
    array: str
    row: int
    column: int
    offset: int
    is_indirect: bool

    def at(self, i, j):
        return self.array, self.row * i + self.column * j + self.offset

    def __str__(self):
        subscript = f"{self.row} * i + {self.column} * j + {self.offset}"
        return (
            f"{self.array}[same[{subscript}]]" if self.is_indirect else f"{self.array}[{subscript}]"
        )


class Statement(NamedTuple):
    target: Element
    source: Element
    only_in: int | None
    """The one iteration that runs it, if not all do."""

    def __str__(self):
        condition = "" if self.only_in is None else f"if (i == {self.only_in}) "
        value = f"{self.source} / 2 + {self.source.array}_part(&{self.source})"
        return f"{condition}{self.target} = {value};"


class Loop(NamedTuple):
    trips: int
    width: int
    schedule: str
    chunk: int
    nowait: bool
    statements: list[Statement]
    wants_lanes: bool

    def __str__(self):
        chunk = f", {self.chunk}" if self.chunk else ""
        directive = f"#pragma omp for schedule({self.schedule}{chunk}) {'nowait' * self.nowait}"
        inner = f"for (int j = 0; j < {self.width}; j++)" if self.width > 1 else "const int j = 0;"
        if self.wants_lanes and self.width > 1 and self.has_independent_columns():
            inner = f"\n#pragma omp simd\n{inner}"
        body = "\n".join(map(str, self.statements))
        return f"{directive}\nfor (int i = 0; i < {self.trips}; i++) {{ {inner} {{\n{body} }} }}\n"

    def has_independent_columns(self):
        points = list(product(range(self.trips), range(self.width), self.statements))
        written = {(i, each.target.at(i, j)): j for i, j, each in points}
        return all(
            written.get((i, element.at(i, j)), j) == j
            for i, j, each in points
            for element in (each.target, each.source)
        )

    def piece(self, position, i):
        """Iterations with one of these run on one thread, in order (OpenMP 5.2, 11.5.3)."""
        shape = "chunks" if self.chunk else self.trips
        number = i // (self.chunk or 1)
        if self.schedule != "static":
            return "any", position, number
        return (shape, number) if number else "first"


def draw_loops(rng):
    width, trips, chunk = rng.choice([1, 1, 3, 20]), rng.choice([12, 24]), rng.choice([0, 0, 0, 2])
    row, column = rng.choice([(width, 1), (width, 1), (1, 30), (2 * width, 2)])

    def sometimes(usual, *others):
        return rng.choice(others) if rng.random() < 0.07 else usual

    def element():
        offset = 100 + sometimes(0, row, -row, column)
        return Element(rng.choice([*ARRAYS]), row, column, offset, rng.random() < 0.2)

    def statement():
        return Statement(element(), element(), rng.choice([None, None, 0, 1, 4]))

    return [
        Loop(
            sometimes(trips, trips - 1),
            width,
            sometimes("static", "dynamic"),
            sometimes(chunk, 1, 3),
            rng.random() < 0.6,
            [statement() for _ in range(rng.randint(1, 2))],
            rng.random() < 0.3,
        )
        for _ in range(rng.randint(1, 4))
    ]


def races(loops):
    uses, barriers = defaultdict(set), 0
    for position, loop in enumerate(loops):
        for i, j, each in product(range(loop.trips), range(loop.width), loop.statements):
            if each.only_in in (None, i):
                uses[barriers, each.target.at(i, j)].add((loop.piece(position, i), True))
                uses[barriers, each.source.at(i, j)].add((loop.piece(position, i), False))
        barriers += not loop.nowait
    pairs = (pair for found in uses.values() for pair in combinations(found, 2))
    return any(first[0] != second[0] and (first[1] or second[1]) for first, second in pairs)


def test_random_shares(accomp, write):
    rng, expected, case_at = random.Random(os.environ.get("ACCOMP_RANDOM_SEED", "18")), set(), {}
    text = "".join(f"static {type_} {name}[{SIZE}];\n" for name, type_ in ARRAYS.items())
    for name, type_ in ARRAYS.items():
        text += f"static {type_} {name}_part(const {type_} *at) {{ return *at / 4; }}\n"
    text += f"static int same[{SIZE}];\nint main(void) {{\n"
    text += f"for (int i = 0; i < {SIZE}; i++) same[i] = i;\n"
    for number in range(CASES):
        loops = draw_loops(rng)
        threads = "" if any(loop.chunk for loop in loops) else rng.choice(["", "num_threads(2)"])
        code = f"#pragma omp parallel {threads}\n{{\n{''.join(map(str, loops))}}}\n"
        first = text.count("\n") + 1
        case_at |= dict.fromkeys(range(first, first + code.count("\n")), number)
        text += code
        expected |= {number} if races(loops) else set()
    write({"shares.c": text + "}\n"})
    done = accomp("check", "-O0", "--format=json", "shares.c", status=3, ACCOMP_CFLAGS="")
    found = json.loads(done.stderr)
    lines = (place["line"] for each in found for place in (each, *each["notes"]))
    assert {case_at[line] for line in lines if line in case_at} == expected
    assert 0 < len(expected) < CASES
