"""Source texts of any size, for timing the compiler."""

from collections.abc import Callable

FORTRAN_REGION = """  !$acc parallel loop collapse(2) reduction(max:change) private(mean)
  do j = 2, m - 1
    do i = 2, n - 1
      mean = (a(i - 1, j) + a(i + 1, j) + a(i, j - 1) + a(i, j + 1)) / 4
      b(i, j) = mean + {0} * weight
      change = max(change, abs(mean - a(i, j)))
    end do
  end do
"""
FORTRAN_PLAIN = """  ! Relax, then limit the weight.
  weight = weight * 0.5d0 + a(1, 1) / {0}
  if (weight > change) then
    weight = change
  else
    change = sqrt(abs(weight))
  end if
  do i = 1, n
    a(i, 1) = b(i, 2) * weight
  end do
"""
C_REGION = """#pragma acc parallel loop collapse(2) reduction(max:change) copy(a[:n*m], b[:n*m])
    for (int j = 1; j < m - 1; j++) {{
        for (int i = 1; i < n - 1; i++) {{
            double mean = (a[j * n + i - 1] + a[j * n + i + 1]) / 2;
            b[j * n + i] = mean + {0} * weight;
            change = fmax(change, fabs(mean - a[j * n + i]));
        }}
    }}
"""
C_PLAIN = """    // Relax, then limit the weight.
    weight = weight * 0.5 + a[0] / {0};
    if (weight > change) {{
        weight = change;
    }} else {{
        change = sqrt(fabs(weight));
    }}
    for (int i = 0; i < n; i++) {{
        a[i] = b[n + i] * weight;
    }}
"""


def repeated(template: str, count: int) -> str:
    return "".join(template.format(number + 1) for number in range(count))


def fortran(*bodies: str) -> str:
    procedures = (
        f"subroutine step{number}(n, m, a, b, weight, change)\n"
        "  implicit none\n  integer, intent(in) :: n, m\n"
        "  real(8), intent(inout) :: a(n, m), b(n, m), weight, change\n"
        f"  real(8) :: mean\n  integer :: i, j\n\n{body}end subroutine\n\n"
        for number, body in enumerate(bodies)
    )
    return "".join(procedures)


def c(*bodies: str) -> str:
    functions = (
        f"double step{number}(int n, int m, double *a, double *b, double weight)\n"
        f"{{\n    double change = 0;\n\n{body}    return change;\n}}\n\n"
        for number, body in enumerate(bodies)
    )
    return "#include <math.h>\n\n" + "".join(functions)


def fortran_procedures(count: int) -> str:
    """37 lines each, with one region."""
    return fortran(*[repeated(FORTRAN_REGION, 1) + repeated(FORTRAN_PLAIN, 2)] * count)


def c_functions(count: int) -> str:
    return c(*[repeated(C_REGION, 1) + repeated(C_PLAIN, 2)] * count)


def fortran_table(rows: int) -> str:
    lines = (f"data (t(i, {row + 1}), i = 1, 4) /{row}.5, 1.0, 2*3.0/\n" for row in range(rows))
    return f"real t(4, {rows})\n{''.join(lines)}print *, sum(t)\nend\n"


def c_table(rows: int) -> str:
    lines = (f"    {{{row}.5, 1.0, 3.0, 3.0}},\n" for row in range(rows))
    return f"const double t[][4] = {{\n{''.join(lines)}}};\n"


def regions(language: str, directive: str, count: int, around: str = "{0}") -> str:
    """One procedure of `count` regions, with `directive` in place of the usual one."""
    template, procedure = (C_REGION, c) if language == "c" else (FORTRAN_REGION, fortran)
    loops = template.partition("\n")[2]
    return procedure(around.format(repeated(directive.format(loops), count)))


_FORTRAN_DATA = "!$acc data copy(a, b)\n{0}!$acc end data\n"
_C_OPENMP = "#pragma omp target teams distribute parallel for map(a[:n*m], b[:n*m])\n{0}"
_C_LOOP = "#pragma acc parallel loop\nfor (int i = 0; i < n; i++) {{\n{0}}}\n"
_C_STATEMENT = "double t{0} = a[i + {0} * n];\nb[i + {0} * n] = t{0} * weight;\n"

# Each is a suffix, the smaller size, and the text for a size.
GROWING: dict[str, tuple[str, int, Callable[[int], str]]] = {
    "Fortran: more procedures": (".f90", 8, fortran_procedures),
    "Fortran: one longer procedure": (".f90", 30, lambda n: fortran(repeated(FORTRAN_PLAIN, n))),
    "Fortran: more regions": (".f90", 12, lambda n: fortran(repeated(FORTRAN_REGION, n))),
    "Fortran: more kernels in one data region": (
        ".f90",
        12,
        lambda n: regions("fortran", "!$acc kernels\n{0}!$acc end kernels\n", n, _FORTRAN_DATA),
    ),
    "Fortran: a longer DATA table": (".f90", 400, fortran_table),
    "C: more functions": (".c", 8, c_functions),
    "C: one longer function": (".c", 30, lambda n: c(repeated(C_PLAIN, n))),
    "C: more regions": (".c", 12, lambda n: c(repeated(C_REGION, n))),
    "C: more kernels": (".c", 12, lambda n: regions("c", "#pragma acc kernels\n{0}", n)),
    "C: more OpenMP regions": (".c", 12, lambda n: regions("c", _C_OPENMP, n)),
    "C: one longer region": (".c", 30, lambda n: c(_C_LOOP.format(repeated(_C_STATEMENT, n)))),
    "C: a longer table": (".c", 2000, c_table),
}
_TERMS = " + ".join(f"weight * {number}" for number in range(1000))
_CALLS = "{0}(" * 15 + "weight" + ", 1.5d0)" * 15
AWKWARD: dict[str, tuple[str, str]] = {
    "Fortran: 1,000 terms": (".f90", fortran(f"change = {_TERMS}\n")),
    "Fortran: 15 nested calls": (
        ".f90",
        fortran(f"real(8), external :: f\nchange = {_CALLS.format('f')}\n"),
    ),
    "Fortran: 1,000 else ifs": (
        ".f90",
        fortran(
            f"if (n == 0) then\n{repeated('else if (n == {0}) then; change = {0};', 1000)}end if\n"
        ),
    ),
    "C: 1,000 terms": (".c", c(f"change = {_TERMS};\n")),
    "C: 15 nested calls": (".c", c(f"change = {_CALLS.format('pow').replace('d0', '')};\n")),
    "C: 1,000 else ifs": (".c", c(repeated("if (n == {0}) change = {0}; else ", 1000) + ";\n")),
}
