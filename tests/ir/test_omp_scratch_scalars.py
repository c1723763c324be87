"""omp-scalar-privatization: which of a target loop's scalars become an iteration's own."""

import re

SOURCE = """subroutine fluxes(a, n)
  real :: a(n), scratch, carried, mapped
  carried = 0
  !$omp target teams distribute parallel do map(tofrom: mapped)
  do i = 1, n
    scratch = 2*a(i)
    mapped = scratch
    if (a(i) > 9) carried = 1
    a(i) = scratch + carried
  end do
  print *, mapped
end subroutine
"""


def test_only_unlisted_scalars_that_are_written_first_are_privatized(accomp, write):
    write({"fluxes.f90": SOURCE})
    words = "translate", "fluxes.f90", "--emit", "ir", "--after", "omp-scalar-privatization"
    loop = accomp(*words).stdout.partition("omp.loop_nest")[2]
    own = set(re.findall(r"%([a-z]+)\S* = memref.alloca", loop))
    assert own & {"scratch", "carried", "mapped"} == {"scratch"}
