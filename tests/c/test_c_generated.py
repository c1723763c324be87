"""Random programs give the same output as under the C compiler. C_SEEDS=0:500 runs more."""

import os

import pytest
from c_generator import generate

FIRST, LAST = map(int, os.environ.get("C_SEEDS", "0:3").split(":"))


@pytest.mark.parametrize("seed", range(FIRST, LAST))
def test_generated_program_matches_the_c_compiler(accomp, tool, write, seed):
    write({"random.c": generate(seed)})
    tool("cc", "-w", "-fsanitize=undefined", "-fno-sanitize-recover", "random.c", "-o", "direct")
    expected = tool("./direct").stdout
    assert expected.count("\n") == 6
    ran = accomp("run", "random.c", "--strict-fp", "-O1", ACCOMP_CFLAGS="-w")
    assert ran.stdout == expected
