"""Becoming the user's program: its streams, signals and exit status are the command's."""

from __future__ import annotations

import locale
import os
import resource
import signal
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

import _cffi_backend as cffi  # Declaring functions to cffi.FFI would import a C parser.

from accomp.driver.errors import ToolError

_STACK_SIZES = (1 << 30, 256 << 20, 32 << 20)
_WAIT_SETTINGS = ("OMP_WAIT_POLICY", "GOMP_SPINCOUNT", "KMP_BLOCKTIME", "KMP_LIBRARY")
_STACK_SETTINGS = ("OMP_STACKSIZE", "GOMP_STACKSIZE", "KMP_STACKSIZE")


def set_openmp_defaults() -> None:
    """Must come before an OpenMP library is loaded, which is when it reads the environment."""
    if not any(name in os.environ for name in _WAIT_SETTINGS):
        # Long enough to bridge consecutive regions, and short enough that a thread whose partner
        # has lost its core does not spin away its own time slice.
        os.environ.update(GOMP_SPINCOUNT="3000", KMP_BLOCKTIME="1")
    # With its helper threads, LLVM 22's library fails an assertion of its own now and then.
    # If they are only switched off, it still counts them, and fails another with many threads.
    if "LIBOMP_USE_HIDDEN_HELPER_TASK" not in os.environ:
        os.environ.setdefault("LIBOMP_NUM_HIDDEN_HELPER_THREADS", "0")
    if not any(name in os.environ for name in _STACK_SETTINGS):
        os.environ["OMP_STACKSIZE"] = "64M"


def run_library(library: Path, arguments: Sequence[str]) -> NoReturn:
    """Call the library's `main`, and exit as a C program does."""
    _leave_python_conventions()
    failures: list[Exception] = []
    # Signals must find the program's thread, not this one, which only waits.
    inherited_mask = signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())

    def start() -> None:
        signal.pthread_sigmask(signal.SIG_SETMASK, inherited_mask)
        try:
            _call_main(library, arguments)
        except Exception as failure:
            failures.append(failure)

    for size in _STACK_SIZES:
        threading.stack_size(size)
        thread = threading.Thread(target=start)
        with suppress(RuntimeError):  # Address space may be limited.
            thread.start()
            thread.join()
            break
    raise ToolError(f"cannot start the program: {failures[0] if failures else 'out of memory'}")


def _call_main(library: Path, arguments: Sequence[str]) -> None:
    ffi = cffi.FFI()
    # Loaded on the program's thread, because OpenMP binds the thread that loads it to a core.
    # MPI's plug-ins need the symbols to be global.
    program = cffi.load_library(str(library), os.RTLD_NOW | os.RTLD_GLOBAL | os.RTLD_NODELETE)
    process = cffi.load_library(None)
    main = program.load_function(ffi.typeof("int(*)(int, char **, char **)"), "main")
    c_exit = process.load_function(ffi.typeof("void(*)(int)"), "exit")
    environment = process.read_variable(ffi.typeof("char **"), "environ")
    strings = [ffi.new("char[]", os.fsencode(argument)) for argument in arguments]
    vector = ffi.new("char *[]", [*strings, ffi.NULL])
    ffi.errno = 0
    c_exit(main(len(strings), vector, environment))


def run_executable(executable: Path, arguments: Sequence[str]) -> NoReturn:
    _leave_python_conventions()
    soft, hard = resource.getrlimit(resource.RLIMIT_STACK)
    if soft != resource.RLIM_INFINITY:
        wanted = _STACK_SIZES[1] if hard == resource.RLIM_INFINITY else min(hard, _STACK_SIZES[1])
        resource.setrlimit(resource.RLIMIT_STACK, (max(soft, wanted), hard))
    os.execv(executable, list(arguments))


def _leave_python_conventions() -> None:
    sys.stdout.flush()
    sys.stderr.flush()
    set_openmp_defaults()
    locale.setlocale(locale.LC_ALL, "C")
    for number in signal.SIGPIPE, signal.SIGXFSZ:
        signal.signal(number, signal.SIG_DFL)
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
