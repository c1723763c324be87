"""Runs accomp's commands in forks of one process that has already imported the compiler.

A test then pays a millisecond for a process of its own, in place of half a second of imports.
"""

import gc
import importlib
import json
import os
import pkgutil
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

COMMANDS = {
    "accomp": ("accomp.driver.cli", "main"),
    "accomp-fc": ("accomp.driver.standin", "fc"),
    "accomp-cc": ("accomp.driver.standin", "cc"),
}
SECONDS_ALLOWED = 120


class ForkServer:
    def __init__(self):
        self._process = subprocess.Popen(
            [sys.executable, __file__], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )

    def close(self):
        self._process.communicate()

    def run(self, command, cwd, environment, given=""):
        """Like subprocess.run with captured text; a signal is a negative status."""
        command = [str(word) for word in command]
        with tempfile.TemporaryDirectory() as folder:
            streams = [Path(folder, name) for name in ("in", "out", "err")]
            streams[0].write_text(given)
            request = [command, str(cwd), environment, list(map(str, streams))]
            print(json.dumps(request), file=self._process.stdin, flush=True)
            status = int(self._process.stdout.readline())
            out, err = (path.read_bytes().decode(errors="surrogateescape") for path in streams[1:])
        return subprocess.CompletedProcess(command, status, out, err)


def _become(command, cwd, environment, streams):
    for number, path in enumerate(streams):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT if number else os.O_RDONLY), number)
    sys.stdin = os.fdopen(0, closefd=False)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(environment)
    sys.argv = command
    signal.alarm(SECONDS_ALLOWED)
    module, function = COMMANDS[command[0]]
    try:
        status = getattr(importlib.import_module(module), function)()
    except SystemExit as request:
        status = request.code
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)


def _warm_up():
    """A part that is broken fails the tests that use it, not all of them."""
    import accomp
    from accomp.driver import stamps

    # Results are cached under the code that made them, even if it is edited while tests run.
    version = stamps.own_version()
    stamps.own_version = lambda: version
    for module in pkgutil.walk_packages(accomp.__path__, "accomp.", onerror=lambda name: None):
        if module.name != "accomp.__main__":
            with suppress(Exception):
                importlib.import_module(module.name)
    gc.freeze()


def _serve():
    _warm_up()
    for line in sys.stdin:
        child = os.fork()
        if child == 0:
            _become(*json.loads(line))
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)


if __name__ == "__main__":
    _serve()
