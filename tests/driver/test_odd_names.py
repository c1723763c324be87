"""Paths and text that mean something to C, a shell or printf stay text."""

import pytest

TEXT = 'é */ /* %s %n \\n ??/ ??) "q" $x'
FORTRAN = f"""program odd
  integer :: a(2) ! {TEXT} \\
  ! {TEXT} ??/
  !$acc parallel loop copy(a) if(len('{TEXT}') > 0) ! {TEXT}
  do i = 1, 2
    a(i) = i
  end do
  !$acc update self(a) if_present
  print '(a, i2)', '{TEXT}', a(2)
  include 'end.inc'
end
"""
C = r"""#include <stdio.h>
#include "two.h"
int main(void) {
    int a[2]; // é */ /* %s ??) $x
#pragma acc parallel loop copy(a) if(sizeof "*/ %s \\" > 1)
    for (int i = 0; i < 2; i++)
        a[i] = TWO;
    printf("%s %d\n", "é */ /* %s %n \\n ?\?/ ?\?) \"q\" $x", a[1]);
    puts(__FILE__);
}
"""
FOLDER = "my 'old' \"runs\" é*"
NAMES = ["a b'c\"d é %s\\n ??) $x", "-w;#\udce9"]


@pytest.mark.parametrize("name", NAMES, ids=["marks", "dash"])
@pytest.mark.parametrize("suffix", [".f90", ".F90", ".c"])
def test_odd_paths_and_text(accomp, tool, write, tmp_path, name, suffix):
    path = f"{FOLDER}/{name}{suffix}"
    write({path: C if suffix == ".c" else FORTRAN, f"{FOLDER}/two.h": "#define TWO 2\n"})
    write({f"{FOLDER}/end.inc": "stop\n"})
    expected = f"{TEXT} 2\n" + f"{path}\n" * (suffix == ".c")
    assert accomp("run", "-O0", "-g", "--target=offload", path).stdout == expected
    accomp("translate", "-g", path, "-o", "out put")
    made = [file for file in (tmp_path / "out put").glob("*.c") if b"main(" in file.read_bytes()]
    tool("cc", "-fopenmp", "-trigraphs", "-Wall", "-Werror", "-fsyntax-only", *made)


def test_messages_name_an_odd_path(accomp, write):
    path = f"{FOLDER}/{NAMES[0]}"
    write({f"{path}.c": "int x = y;\n", f"{path}.F90": "x = )\nend\n"})
    write({f"{path}.f90": "integer a(2)\ni = 3\nprint *, a(i)\nend\n"})
    assert f"{path}.c:1:9: error" in accomp("translate", f"{path}.c", status=1).stderr
    assert f"{path}.F90:1:5: error" in accomp("translate", f"{path}.F90", status=1).stderr
    said = accomp("run", "-O0", "--check-bounds", f"{path}.f90", status=2).stderr
    assert f"{NAMES[0]}.f90:3: runtime error" in said


def test_translating_keeps_a_c_file_of_the_same_name(accomp, write, tmp_path):
    write({"solver.f90": "end\n", "solver.c": "int mine;\n"})
    said = accomp("translate", "solver.f90", "-o", ".", status=2).stderr
    assert "solver.c was not written by accomp" in said
    assert (tmp_path / "solver.c").read_text() == "int mine;\n"
    for _ in range(2):
        accomp("translate", "solver.f90", "-o", "out")
