"""A build from sources: each file is compiled while the next is being translated."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from concurrent.futures import Future
from pathlib import Path

from accomp.driver import link_errors, stamps
from accomp.driver.objects import Objects, link, link_inputs
from accomp.driver.options import Source
from accomp.driver.progress import Progress
from accomp.driver.project import Project
from accomp.driver.session import Session
from accomp.driver.translation import Product
from accomp.ir.diagnostics import Diagnostic

_READS_ERRNO = re.compile(r"errno|\bperror\b|%m\b|math_errhandling")
# Nearly every Fortran program prints, so these are built while the front end is still at work.
_USUAL_FORTRAN_HEADERS = ("accomp_system.h", "accomp_write.h")
# A program's own functions win over libc's and Python's, as they would in an executable.
_LIBRARY_FLAGS = ("-shared", "-Wl,-Bsymbolic", "-Wl,--no-undefined")


def compile_sources(
    session: Session, sources: Sequence[Source], *, with_runtime: bool
) -> tuple[Project, list[Path]]:
    """An object for each source, in order; then, if asked, those of the runtime that they need."""
    # Setting errno keeps sqrt and its kind out of vector loops, so do it only if it may be read.
    errno_matters = not session.options.whole_program or any(
        _READS_ERRNO.search(Path(path).read_text("latin-1"))
        for path, language in sources
        if language == "c"
    )
    compiling: dict[Source, Future[Path]] = {}
    headers = ["accomp_require_device.c"] if with_runtime and session.options.device else []
    with (
        Progress(len(sources), 2) as progress,
        Project(session, sources, progress, Product()) as project,
        Objects(session) as objects,
    ):
        if with_runtime and any(source.language == "fortran" for source in sources):
            objects.of_runtime(_USUAL_FORTRAN_HEADERS)
        for unit in project.translate():
            reads_errno = errno_matters or bool(_READS_ERRNO.search(unit.text))
            future = compiling[unit.source] = objects.of_translation(unit, reads_errno)
            future.add_done_callback(progress.step(f"compiled {unit.source.path}"))
            if with_runtime:
                headers += session.runtime.included_by(unit.text)
                objects.of_runtime(headers)
        runtime = objects.of_runtime(headers)
        return project, [f.result() for f in [*(compiling[source] for source in sources), *runtime]]


def build_program(
    session: Session, sources: Sequence[Source], needs_main: bool
) -> tuple[Path, list[Diagnostic], stamps.Stamp]:
    project, objects = compile_sources(session, sources, with_runtime=True)
    given = session.options.link_arguments
    arguments = [*given, *session.mpi.link_arguments(project.files_read)]
    inputs = stamps.stamp(link_inputs(session, given))
    folders = [word[2:] for word in arguments if word.startswith("-L")]
    folders += [os.path.dirname(word) for word in given if word[0] != "-" and ".so" in word]
    arguments += [f"-Wl,-rpath,{os.path.abspath(folder)}" for folder in dict.fromkeys(folders)]
    loadable = session.toolchain.loadable
    if loadable:
        arguments += [*_LIBRARY_FLAGS, *(["-Wl,--defsym=accomp_entry=main"] if needs_main else [])]

    def make(output: Path) -> None:
        linked = link(session, [*objects, *arguments], output)
        if linked.status:
            raise link_errors.explain(linked.messages, project.translations)

    key = stamps.digest(session.toolchain.identity, objects, arguments, inputs)
    path = session.cache.file(f"{key}.so" if loadable else f"{key}.out", make)
    return path, project.warnings, project.stamp | inputs
