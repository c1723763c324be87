"""Which files of the C runtime a piece of generated C needs."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

FOLDER = Path(__file__).parent.parent / "runtime"

_INCLUDE = re.compile(r'^\s*#\s*include\s*["<]([\w.]+)[">]', re.MULTILINE)


def supplied_module(name: str) -> Path | None:
    """The source of a Fortran module that comes with accomp."""
    path = FOLDER / "modules" / f"{name}.f90"
    return path if path.exists() else None


class Runtime:
    @cached_property
    def texts(self) -> dict[str, str]:
        paths = sorted(path for path in FOLDER.iterdir() if path.suffix in (".c", ".h", ".inc"))
        return {path.name: path.read_text("utf-8") for path in paths}

    def sources(self) -> list[str]:
        return [name for name in self.texts if name.endswith(".c")]

    def included_by(self, code: str) -> list[str]:
        return [name for name in _INCLUDE.findall(code) if name in self.texts]

    def needed(self, names: Iterable[str], *, linked: bool) -> list[str]:
        """`names` and what they include; if `linked`, also the sources behind each header."""
        found: set[str] = set()
        pending = [name for name in names if name in self.texts]
        while pending:
            name = pending.pop()
            if name not in found:
                found.add(name)
                pending += self.included_by(self.texts[name])
                pending += self._sources_behind(name) if linked else []
        return sorted(found)

    def _sources_behind(self, header: str) -> list[str]:
        stem = header.removesuffix(".h")
        family = r"(_\w+)?" if stem != "accomp" else ""
        return [name for name in self.texts if re.fullmatch(rf"{stem}{family}\.c", name)]
