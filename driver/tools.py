"""Finding and calling other programs."""

from __future__ import annotations

import os
import shlex
import shutil
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from accomp.driver.errors import UsageError


class Outcome(NamedTuple):
    status: int
    output: str
    messages: str


def call(command: Sequence[str | os.PathLike[str]], given: str = "") -> Outcome:
    import subprocess

    done = subprocess.run(
        command,
        input=given,
        capture_output=True,
        errors="surrogateescape",
        env=os.environ | {"LC_ALL": "C"},  # We read the linker's messages.
    )
    return Outcome(done.returncode, done.stdout, done.stderr.rstrip())


def first_installed(names: Iterable[str]) -> str | None:
    return next(filter(None, map(shutil.which, names)), None)


def words_of(variable: str) -> tuple[str, ...]:
    """An environment variable, split as a shell would."""
    try:
        return tuple(shlex.split(os.environ.get(variable, "")))
    except ValueError as failure:
        raise UsageError(f"{variable}: {str(failure).lower()}") from None


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
