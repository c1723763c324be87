"""What is timed. A kernel prints its results as `name = number` lines."""

from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).parent
SAMPLES = HERE.parent / "samples"


class Kernel(NamedTuple):
    source: Path
    """With OpenACC directives."""
    port: Path
    """The same program, with OpenMP directives for CPU cores."""
    sizes: dict[str, str]
    """The program's arguments for each named size."""
    compute_bound: bool = False
    tolerance: float = 1e-7
    """How far, relatively, the builds' results may differ."""


def _sample(name: str, small: str, large: str, **details) -> Kernel:
    sizes = {"small": small, "large": large}
    return Kernel(SAMPLES / name, HERE / "openmp" / name, sizes, **details)


SUITES = {
    "samples": [
        _sample("jacobi.f90", "64 100", "1000 600"),
        _sample("heat.f90", "16 20", "128 600"),
        _sample("conjugate_gradient.f90", "32 50", "500 400"),
        _sample("black_scholes.f90", "1000 4", "200000 120", compute_bound=True),
        _sample("nbody.c", "128 4", "4096 24", compute_bound=True),
        # Contraction to FMA moves a few points on the set's edge.
        _sample("mandelbrot.c", "64 100", "1000 1000", compute_bound=True, tolerance=1e-3),
        _sample("matrix_product.c", "50", "1000", compute_bound=True),
        _sample("monte_carlo.c", "100000", "2000000000", compute_bound=True),
    ],
}
