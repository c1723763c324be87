"""The compilers that are compared, and how each builds a kernel."""

import shutil
import sys
from pathlib import Path
from typing import NamedTuple

from suites import Kernel

FLAGS = ("-O3", "-march=native")


class Builder(NamedTuple):
    name: str
    c: str | None
    fortran: str | None
    flags: tuple[str, ...] = ()
    uses_port: bool = False

    def command(self, kernel: Kernel, output: Path) -> list[str | Path] | None:
        """None if the compiler for the kernel's language is not installed."""
        name = self.c if kernel.source.suffix == ".c" else self.fortran
        beside_python = str(Path(sys.executable).parent)
        compiler = name and (shutil.which(name, path=beside_python) or shutil.which(name))
        if not compiler:
            return None
        source = kernel.port if self.uses_port else kernel.source
        return [compiler, *FLAGS, *self.flags, source, "-lm", "-o", output]


# `accomp run` drops errno from a program that never reads it; a compiler of single files is told.
ACCOMP = Builder("accomp", "accomp-cc", "accomp-fc", ("-fno-math-errno",))
PEERS = (
    Builder("gcc OpenACC", "gcc", "gfortran", ("-fopenacc", "-foffload=disable")),
    Builder(
        "gcc OpenMP port",
        "gcc",
        "gfortran",
        ("-fopenmp", "-foffload=disable", "-fno-math-errno"),
        uses_port=True,
    ),
)
