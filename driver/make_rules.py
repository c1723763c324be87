"""The dependency files that -MD and its relatives ask for."""

from __future__ import annotations

import os
import re
from pathlib import Path

from accomp.driver import runtime_files
from accomp.driver.gcc_flags import Invocation
from accomp.driver.translation import Translation

_SYSTEM_FOLDERS = ("/usr/include/", "/usr/lib/", "/usr/local/include/", str(runtime_files.FOLDER))


def rule(call: Invocation, unit: Translation, product: Path) -> str:
    named = [(flag, value) for flag, value in call.dependency_flags if flag != "-MF"]
    targets = [value if flag == "-MT" else _quoted(value) for flag, value in named]
    if not targets:
        files = [product, *(call.module_dir / name for name in unit.modules)]
        targets = [_quoted(str(file)) for file in files]
    source, *others = unit.files_read
    if call.switches & {"-MMD", "-MM"}:
        others = [path for path in others if not path.startswith(_SYSTEM_FOLDERS)]
    needed = [_quoted(os.path.normpath(path)) for path in (source, *others)]
    lines = [f"{' '.join(targets)}: " + " \\\n ".join(needed)]
    if "-MP" in call.switches:
        lines += [f"{path}:" for path in needed[1:]]
    return "\n".join(lines) + "\n"


def destination(call: Invocation, product: Path) -> Path:
    named = dict(call.dependency_flags).get("-MF")
    return Path(named) if named else product.with_suffix(".d")


def _quoted(path: str) -> str:
    return re.sub(r"([ \t#])", r"\\\1", path).replace("$", "$$")
