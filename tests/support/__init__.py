"""What the tests share. The fixtures are in conftest.py."""

import os
import re
import shutil
from pathlib import Path

ROOT = Path(__file__).parents[2]
TESTS = ROOT / "tests"
SOURCE_SUFFIXES = (".c", ".f", ".F", ".for", ".f90", ".F90")

CLANG = next(filter(shutil.which, (f"clang-{v}" for v in range(26, 16, -1))), "clang")


def sources_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if path.suffix in SOURCE_SUFFIXES)


def results(printed: str) -> dict[str, float]:
    """The `name = number` lines that samples print."""
    return {name: float(value) for name, value in re.findall(r"(.+?) = +(\S+)", printed)}


def seeds(variable: str, default: str) -> range:
    """The FIRST:END of an environment variable, by which a random test is made to run longer."""
    return range(*map(int, os.environ.get(variable, default).split(":")))
