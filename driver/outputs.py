"""Writing the files that the user asked for, without losing any that they had."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path

from accomp.driver.errors import UsageError


def encoded(text: str) -> bytes:
    """Bytes of the source that are not UTF-8 come out as they went in."""
    return text.encode("utf-8", "surrogateescape")


def deliver(text: str, path: Path | None, inputs: Iterable[str]) -> None:
    """To the file, or else to standard output."""
    if path is None or str(path) == "-":
        sys.stdout.flush()
        sys.stdout.buffer.write(encoded(text))
    else:
        write({path: encoded(text)}, inputs)


def protect(inputs: Iterable[str], outputs: Iterable[Path]) -> None:
    existing = {_inode(path): path for path in outputs if path.is_file()}
    for path in inputs if existing else ():
        if os.path.isfile(path) and _inode(path) in existing:
            raise UsageError(
                f"the output {existing[_inode(path)]} would overwrite the input {path}"
            )


def _inode(path: str | Path) -> tuple[int, int]:
    status = os.stat(path)
    return status.st_dev, status.st_ino


def write(files: Mapping[Path, bytes], inputs: Iterable[str], mode: int = 0o666) -> None:
    """Nothing is replaced until all the new contents are on disk."""
    protect(inputs, files)
    drafts: dict[Path, Path] = {}
    try:
        for path, content in files.items():
            try:
                if path.exists() and not path.is_file():  # Such as /dev/null, which must stay.
                    path.write_bytes(content)
                    continue
                drafts[path] = path.with_name(f".accomp-{os.urandom(6).hex()}")
                drafts[path].touch(mode)
                drafts[path].write_bytes(content)
            except OSError as failure:
                failure.filename = str(path)
                raise
        for path, draft in drafts.items():
            draft.replace(path)
    finally:
        for draft in drafts.values():
            if os.path.exists(draft):
                draft.unlink()
