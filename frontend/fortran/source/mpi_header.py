"""Leaves out the part of Open MPI's `mpif.h` that a file cannot be using.

Hundreds of interfaces for MPI_SIZEOF make up most of that header, and old programs include it in
every procedure.
"""

import re
from collections.abc import Iterable, Iterator

from accomp.frontend.fortran.source.files import Line

_PART = "mpif-sizeof.h"
_MODULE = re.compile(r"[\s\d]*(?:sub)?module\b(?!\s*procedure\b)", re.I)
_AFTER_DECLARATIONS = re.compile(r"[\s\d]*(?:contains|end\s*(?:sub)?module)\b", re.I)


def without_unused_part(source: Iterable[Line]) -> Iterator[Line]:
    """A module keeps it, for the files that use the module."""
    lines = list(source)
    others = [line for line in lines if not line.file.endswith(_PART)]
    if len(others) == len(lines) or any(map(_may_use_it, others)):
        yield from lines
        return
    exported = False
    for line in lines:
        if not line.file.endswith(_PART):
            if _MODULE.match(line.text):
                exported = True
            elif _AFTER_DECLARATIONS.match(line.text):
                exported = False
            yield line
        elif exported:
            yield line


def _may_use_it(line: Line) -> bool:
    text = line.text.lower()
    return "sizeof" in text and not text.lstrip().startswith("!")
