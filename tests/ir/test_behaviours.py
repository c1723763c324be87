"""Sources in both languages go through the five mid-end behaviours."""

import pytest
from support import TESTS

each_program = pytest.mark.parametrize("name", ["behaviours_c.c", "behaviours_f.f90"])
each_language = pytest.mark.parametrize("suffix", ["c", "f90"])

LOOP = {
    "c": """#include <stdio.h>
int main(void) {{
  int s = 5, a[8] = {{3, 1, 4, 1, 5, 9, 2, 6}};
#pragma acc parallel loop {clause}
  for (int i = 0; i < 8; i++) {{
    {c};
  }}
  printf("%d\\n", s);
  return 0;
}}
""",
    "f90": """program lost
  integer :: s, a(0:7), i
  s = 5; a = [3, 1, 4, 1, 5, 9, 2, 6]
  !$acc parallel loop {clause}
  do i = 0, 7
    {f90}
  end do
  print '(i0)', s
end program
""",
}
SUM = {"c": "s += a[i]", "f90": "s = s + a(i)"}
LAST = {"c": "s = a[i]", "f90": "s = a(i)"}
SCRAMBLE = {"c": "s = s * 3 % 7 - a[i]", "f90": "s = mod(s * 3, 7) - a(i)"}
READ = {"c": "a[i] *= s", "f90": "a(i) = a(i) * s"}


@pytest.fixture
def loop(write, suffix):
    def make(statement, clause=""):
        write({f"loop.{suffix}": LOOP[suffix].format(clause=clause, **statement)})
        return f"loop.{suffix}"

    return make


@each_language
def test_a_lost_result_draws_a_warning(accomp, loop):
    done = accomp("run", loop(SUM))
    assert done.stdout == "5\n"
    assert ":6:" in done.stderr and "warning: 's'" in done.stderr and "reduction" in done.stderr


@each_language
def test_an_explicit_firstprivate_draws_none(accomp, loop):
    assert accomp("translate", loop(SUM, "firstprivate(s)")).stderr == ""


@each_language
@pytest.mark.parametrize(("statement", "printed"), [(SUM, "36\n"), (LAST, "6\n")])
def test_copy_live_out(accomp, loop, statement, printed):
    done = accomp("run", "--copy-live-out", loop(statement))
    assert (done.stdout, done.stderr) == (printed, "")


@each_language
def test_copy_live_out_needs_a_last_value(accomp, loop):
    done = accomp("translate", "--copy-live-out", loop(SCRAMBLE), status=1)
    assert "error: 's' has no defined last value" in done.stderr


@each_language
def test_a_scalar_that_is_only_read_has_no_map(accomp, loop):
    printed = accomp("translate", "--emit=ir", loop(READ)).stdout
    maps = [line for line in printed.splitlines() if "omp.map.info" in line]
    assert maps and not any('name = "s"' in line for line in maps)


@each_program
@pytest.mark.parametrize(
    ("stage", "present", "absent"),
    [
        ("acc-recipe-materialization", "acc.firstprivate_save", "acc.firstprivate "),
        ("acc-optimize-firstprivate-map", "acc.reduction_init", "acc.firstprivate_save"),
        ("acc-compute-lowering", "acc.kernel_environment", "acc.parallel async"),
        ("acc-loop-to-scf", "scf.parallel", "acc.loop"),
        ("omp-privatization", "omp.target", " private(@"),
    ],
)
def test_the_pipeline_uses_each_pass(accomp, name, stage, present, absent):
    path = TESTS / "programs/midend" / name
    printed = accomp("translate", path, "--emit=ir", "--after", stage).stdout
    assert present in printed
    assert absent not in printed
