"""The `accomp` command. Each subcommand imports what it needs, so that start-up stays quick."""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

from accomp import __version__
from accomp.driver.devices import DEVICES
from accomp.driver.errors import UsageError, report, run_command
from accomp.driver.options import (
    OPTIMIZATION_LEVELS,
    BuildOptions,
    Source,
    Target,
    is_linker_input,
    require_file,
    source_file,
)
from accomp.driver.translation import Product
from accomp.frontend.options import SourceOptions

if TYPE_CHECKING:
    from accomp.driver.program import Program


def main(arguments: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if arguments is None else arguments)
    return run_command("accomp", lambda: _dispatch(words))


def _dispatch(words: list[str]) -> int:
    split = words.index("--") if "--" in words else len(words)
    ours, theirs = words[:split], words[split + 1 :]
    parser, commands = _parsers()
    if not ours or ours[0] not in commands:
        parser.parse_args(ours)
        parser.error("name a command")
    # A bare -O means -O1, and must not take the next word as its level.
    flags = ["-O1" if word == "-O" else word for word in ours[1:]]
    given = commands[ours[0]].parse_intermixed_args(flags)
    if theirs and ours[0] not in ("run", "check"):
        raise UsageError("only 'run' and 'check' take arguments after --")
    given.arguments = theirs
    return given.action(given) or 0


def _run(given: argparse.Namespace) -> None:
    if given.device and given.target == "host":
        raise UsageError("--device runs the offload target, so it excludes --target host")
    if given.device and given.profile:
        raise UsageError("--profile measures a run on the host, so it excludes --device")
    options = _build_options(given, "offload" if given.device else "host")
    built = _build(given, options._replace(profile=given.profile, device=given.device))
    report(built.warnings)
    _start(given, built)


def _check(given: argparse.Namespace) -> int:
    built = _build(given, _build_options(given, "check"))
    os.environ["ACCOMP_CHECK_FORMAT"] = given.format
    if given.format == "text" and given.output is None:
        report(built.warnings)
        _start(given, built)
    from accomp.driver.check import run_collecting

    return run_collecting(
        lambda: _start(given, built),
        built.warnings,
        as_json=given.format == "json",
        output=given.output,
        inputs=given.files,
    )


def _build(given: argparse.Namespace, options: BuildOptions) -> Program:
    from accomp.driver import program
    from accomp.driver.session import Session

    linked = [path for path in given.files if is_linker_input(path)]
    for path in linked:
        require_file(path)
    sources = _sources([path for path in given.files if path not in linked])
    link_arguments = (*map(os.path.abspath, linked), *given.libraries)
    return program.build(Session(options._replace(link_arguments=link_arguments)), sources)


def _start(given: argparse.Namespace, built: Program) -> NoReturn:
    from accomp.driver import execute

    arguments = [Path(given.files[0]).stem, *given.arguments]
    # Without this, OpenMP falls back to the host in silence, or looks for a device with no code.
    os.environ.setdefault("OMP_TARGET_OFFLOAD", "mandatory" if given.device else "disabled")
    if built.path.suffix == ".so":
        execute.run_library(built.path, arguments)
    execute.run_executable(built.path, arguments)


def _translate(given: argparse.Namespace) -> None:
    from accomp.driver.export import export
    from accomp.driver.session import Session

    product = Product(given.emit, given.after, given.generic, given.upstream)
    if given.emit != "ir" and product != Product():
        raise UsageError("--after, --generic and --upstream need --emit ir")
    sources = _sources(given.files)
    if given.device and given.target == "host":
        raise UsageError("--device tunes the offload target, so it excludes --target host")
    options = _build_options(given, "offload")._replace(device=given.device)
    export(Session(options), sources, product, given.output)


def _explain(given: argparse.Namespace) -> None:
    from accomp.driver.explain import explain

    if given.after and given.format != "html":
        raise UsageError("--after needs --format html")
    targets: list[Target] = [given.target] if given.target else ["host", "offload"]
    options = _build_options(given, "host")
    explain(options, _sources(given.files), targets, given.format, given.after, given.output)


def _opt(given: argparse.Namespace) -> None:
    from accomp.driver import opt

    if given.list:
        opt.list_passes()
    elif given.file is None:
        raise UsageError("name an IR file, or - for standard input")
    else:
        product = Product("ir", None, given.generic, given.upstream)
        opt.transform(given.file, given.passes, product, given.output)


def _sources(paths: Sequence[str]) -> list[Source]:
    """A file that two patterns both match counts once."""
    unique: dict[str, Source] = {}
    for path in paths:
        unique.setdefault(os.path.realpath(path), source_file(path))
    return list(unique.values())


def _build_options(given: argparse.Namespace, default_target: Target) -> BuildOptions:
    source = SourceOptions(
        preprocessor_flags=tuple(given.macros),
        include_dirs=tuple(given.include_dirs),
        openacc=given.openacc,
        openmp=given.openmp,
        check_bounds=given.check_bounds,
    )
    return BuildOptions(
        source=source,
        target=given.target or default_target,
        optimization=OPTIMIZATION_LEVELS[given.level],
        copy_live_out=given.copy_live_out,
        strict_fp=given.strict_fp,
        debug=given.debug,
        jobs=given.jobs,
    )


def _parsers() -> tuple[argparse.ArgumentParser, dict[str, argparse.ArgumentParser]]:
    parser = argparse.ArgumentParser(
        prog="accomp",
        description="Compiles OpenACC and OpenMP programs in Fortran and C to parallel C.",
    )
    parser.add_argument("--version", action="version", version=f"accomp {__version__}")
    subparsers = parser.add_subparsers(metavar="COMMAND")

    def command(name: str, usage: str, summary: str) -> argparse.ArgumentParser:
        return subparsers.add_parser(
            name,
            prog=f"accomp {name}",
            usage=f"accomp {name} [options] {usage}",
            help=summary,
            description=f"{summary[0].upper()}{summary[1:]}.",
            allow_abbrev=False,
        )

    run = command("run", "FILE... [-- ARGS]", "build a program and run it")
    run.set_defaults(action=_run)
    run.add_argument("--device", choices=DEVICES, help="run the offload target on this device")
    run.add_argument(
        "--profile",
        action="store_true",
        help="report each kernel's time, and what a device would move",
    )
    _add_build_options(run, "host")

    translate = command("translate", "FILE...", "print or write the C that the files become")
    translate.set_defaults(action=_translate)
    add = translate.add_argument
    add("--device", choices=DEVICES, help="tune the offload target for this device's compiler")
    add("-o", dest="output", type=Path, metavar="DIR", help="write the C and its runtime there")
    add("--emit", choices=("c", "ir"), default="c", help="what to produce (default: c)")
    add("--after", metavar="PASS", help="with --emit ir: stop after this pass, or 'frontend'")
    _add_build_options(translate, "offload")

    explain = command("explain", "FILE...", "say what became of each directive and loop, and why")
    explain.set_defaults(action=_explain)
    add = explain.add_argument
    add("--format", choices=("text", "json", "html"), default="text", help="(default: text)")
    add("-o", dest="output", type=Path, metavar="FILE", help="write the result there")
    add("--after", metavar="PASS", help="with --format html: the pass that the page opens at")
    _add_build_options(explain, "both")

    check = command("check", "FILE... [-- ARGS]", "run a program and find its GPU bugs and races")
    add = check.add_argument
    add("--format", choices=("text", "json"), default="text", help="(default: text)")
    add("-o", dest="output", type=Path, metavar="FILE", help="write the findings there")
    _add_build_options(check, None, level="1")
    check.set_defaults(action=_check, target=None, device=None)

    opt = command("opt", "FILE.mlir", "run passes on IR and print the result")
    opt.set_defaults(action=_opt)
    add = opt.add_argument
    add("file", nargs="?", metavar="FILE.mlir", help="the IR; - reads standard input")
    add("-p", "--passes", action="append", default=[], metavar="PASS,PASS", help="what to run")
    add("-o", dest="output", type=Path, metavar="FILE", help="write the result there")
    add("--list", action="store_true", help="name the passes")
    for add in translate.add_argument, opt.add_argument:
        add("--generic", action="store_true", help="print IR in MLIR's generic syntax")
        add("--upstream", action="store_true", help="print IR that mlir-opt accepts")
    return parser, {
        "run": run,
        "translate": translate,
        "explain": explain,
        "opt": opt,
        "check": check,
    }


def _add_build_options(
    parser: argparse.ArgumentParser, default_target: str | None, level: str = "3"
) -> None:
    add = parser.add_argument
    add("files", nargs="+", metavar="FILE", help="Fortran and C sources, in any order")
    if default_target is not None:
        add(
            "--target",
            choices=("host", "offload"),
            help=f"schedule for CPU cores, or for OpenMP offload (default: {default_target})",
        )
    for flag, name, kept_in, summary in (
        ("-D", "NAME[=VALUE]", "macros", "define a macro"),
        ("-U", "NAME", "macros", "undefine a macro"),
        ("-L", "DIR", "libraries", "search DIR for libraries"),
        ("-l", "NAME", "libraries", "link a library"),
    ):
        add(
            flag,
            dest=kept_in,
            action="append",
            default=[],
            type=flag.__add__,
            metavar=name,
            help=summary,
        )
    add(
        "-I",
        dest="include_dirs",
        action="append",
        default=[],
        metavar="DIR",
        help="search DIR for included files and modules",
    )
    add(
        "-O",
        dest="level",
        choices=OPTIMIZATION_LEVELS,
        default=level,
        metavar="LEVEL",
        help=f"0 to 3 (default: {level}); -O0 turns accomp's optimiser off too",
    )
    add("-g", dest="debug", action="store_true", help="add debug information")
    add("-j", "--jobs", type=_positive, metavar="N", help="files at once (default: every core)")
    for flag, summary in (
        ("--copy-live-out", "copy back a scalar that a region writes and the host then reads"),
        ("--strict-fp", "no FMA contraction and no vector maths"),
        ("--check-bounds", "check Fortran subscripts at run time"),
    ):
        add(flag, action="store_true", help=summary)
    add("--no-openacc", dest="openacc", action="store_false", help="ignore OpenACC directives")
    add("--no-openmp", dest="openmp", action="store_false", help="ignore OpenMP directives")


def _positive(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"'{text}' is not a positive number")
    return int(text)
