"""`accomp opt`: passes on IR in its text form."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from pathlib import Path

from accomp.driver import outputs
from accomp.driver.errors import UsageError, report
from accomp.driver.faults import guarded
from accomp.driver.options import require_file
from accomp.driver.stages import Verifier
from accomp.driver.translation import Product
from accomp.ir import passes
from accomp.ir.diagnostics import Diagnostics, suggestion
from accomp.ir.text import parse_module, print_module
from accomp.ir.verifier import verify


def list_passes() -> None:
    print("\n".join(sorted(passes.PASSES)))


def transform(path: str, lists: Sequence[str], product: Product, output: Path | None) -> None:
    names = [name.strip() for listed in lists for name in listed.split(",") if name.strip()]
    for name in names:
        if name not in passes.PASSES:
            hint = suggestion(name, passes.PASSES) or "; --list names them"
            raise UsageError(f"there is no pass '{name}'{hint}")
    if path == "-":
        content = sys.stdin.buffer.read()
    else:
        require_file(path)
        content = Path(path).read_bytes()
    diagnostics = Diagnostics()

    def work() -> str:
        text = content.decode("utf-8-sig", "surrogateescape")
        module = parse_module(text, "<stdin>" if path == "-" else path)
        verify(module)
        check = Verifier()
        for name in names:
            passes.run_pass(name, module, diagnostics)
            diagnostics.raise_errors()
            check(name, module)
        return print_module(module, generic=product.generic, upstream=product.upstream)

    printed = guarded(path, work)
    report(diagnostics)
    outputs.deliver(printed, output, [path])
