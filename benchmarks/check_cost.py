"""The CPU time and peak memory of -fsanitize=offload, against a one-thread -O1 run.

Each kernel has its large problem, with a tenth of the repetitions. It is built for OpenACC, or else
its port to host OpenMP is.
"""

import argparse
import os
import subprocess
import tempfile
from pathlib import Path
from statistics import geometric_mean

from ports import port_of
from suites import SUITES

NO_REPETITIONS = {"matrix_product.c": ["400"], "monte_carlo.c": ["50000000"]}


def arguments_of(kernel):
    *size, repetitions = kernel.sizes["large"].split()
    return NO_REPETITIONS.get(kernel.source.name, [*size, str(max(int(repetitions) // 10, 1))])


def measure(kernel, folder, openmp, *flags):
    """Seconds and MiB."""
    source = port_of(kernel.source, folder) if openmp else kernel.source
    compiler, program = "accomp-cc" if kernel.source.suffix == ".c" else "accomp-fc", folder / "a"
    directives = "-fopenmp" if openmp else "-fopenacc"
    build = [compiler, "-O1", directives, *flags, source, "-lm", "-o", program]
    subprocess.run(build, cwd=folder, check=True)
    environment = os.environ | {"OMP_NUM_THREADS": "1"}
    command = [program, *arguments_of(kernel)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, env=environment) as running:
        _, status, usage = os.wait4(running.pid, 0)
    if status:
        raise SystemExit(f"{kernel.source.name} {' '.join(flags)}: wait status {status}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="source file names (default: all)")
    parser.add_argument("--openmp", action="store_true", help="measure the host OpenMP ports")
    given = parser.parse_args()
    names, openmp = given.names, given.openmp
    kernels = [kernel for suite in SUITES.values() for kernel in suite]
    times, memories = [], []
    for kernel in (each for each in kernels if not names or each.source.name in names):
        with tempfile.TemporaryDirectory() as folder:
            seconds, mebibytes = measure(kernel, Path(folder), openmp)
            checked = measure(kernel, Path(folder), openmp, "-fsanitize=offload")
        times.append(checked[0] / seconds)
        memories.append(checked[1] / mebibytes)
        print(
            f"{kernel.source.name:24}{seconds:7.3f} s {times[-1]:6.1f}x"
            f"{mebibytes:8.0f} MiB {memories[-1]:5.1f}x",
            flush=True,
        )
    print(f"time: {geometric_mean(times):.1f}x (geometric mean), at most {max(times):.1f}x")
    print(f"memory: {geometric_mean(memories):.1f}x, at most {max(memories):.1f}x")


if __name__ == "__main__":
    main()
