"""Times each kernel built by accomp beside its peers' builds, and compares their results."""

import argparse
import math
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from builders import ACCOMP, PEERS, Builder
from suites import SUITES, Kernel


class Measurement(NamedTuple):
    seconds: float
    megabytes: float
    results: dict[str, float]


def build(builder: Builder, kernel: Kernel, folder: Path) -> Path | None:
    program = folder / re.sub(r"\W", "_", builder.name)
    command = builder.command(kernel, program)
    if command is None:
        return None
    subprocess.run(command, cwd=folder, check=True)
    return program


def measure(program: Path, arguments: str) -> Measurement:
    started = time.perf_counter()
    with subprocess.Popen([program, *arguments.split()], stdout=subprocess.PIPE, text=True) as run:
        printed = run.stdout.read()
        _, status, usage = os.wait4(run.pid, 0)
    seconds = time.perf_counter() - started
    results = {name: float(value) for name, value in re.findall(r"(.+?) = +(\S+)", printed)}
    if status or not results:
        sys.exit(f"{program.name} {arguments} failed:\n{printed}")
    return Measurement(seconds, usage.ru_maxrss / 1024, results)


def compare(kernel: Kernel, size: str, repeats: int) -> dict[Builder, Measurement]:
    """The median run of each build. They take turns, so that a noisy moment hits all alike."""
    with tempfile.TemporaryDirectory() as folder:
        built = {builder: build(builder, kernel, Path(folder)) for builder in (ACCOMP, *PEERS)}
        runs = {builder: [] for builder, program in built.items() if program}
        for _ in range(repeats):
            for builder, taken in runs.items():
                taken.append(measure(built[builder], kernel.sizes[size]))
    ours = runs[ACCOMP][0].results
    for builder, taken in runs.items():
        for run in taken:
            if run.results.keys() != ours.keys() or not all(
                math.isclose(value, ours[name], rel_tol=kernel.tolerance)
                for name, value in run.results.items()
            ):
                sys.exit(f"{kernel.source.name}: accomp gives {ours}, {builder.name} {run.results}")
    return {
        builder: sorted(taken, key=lambda run: run.seconds)[len(taken) // 2]
        for builder, taken in runs.items()
    }


def print_row(*cells: str) -> None:
    print(
        f"| {cells[0]:24} | " + " | ".join(f"{cell:>22}" for cell in cells[1:]) + " |", flush=True
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="KERNEL", help="default: the whole suite")
    parser.add_argument("--suite", choices=SUITES, default="samples")
    parser.add_argument("--size", choices=("small", "large"), default="large")
    parser.add_argument("--repeats", type=int, default=5)
    given = parser.parse_args()
    kernels = {kernel.source.stem: kernel for kernel in SUITES[given.suite]}
    if unknown := set(given.names) - set(kernels):
        parser.error(f"no kernel named {unknown.pop()}; choose from {', '.join(kernels)}")

    print_row("kernel", ACCOMP.name, *(peer.name for peer in PEERS))
    print_row(*["---"] * (2 + len(PEERS)))
    gains = {peer: [] for peer in PEERS}
    for kernel in map(kernels.get, given.names or kernels):
        medians = compare(kernel, given.size, given.repeats)
        ours = medians[ACCOMP]
        cells = [f"{ours.seconds:.3f} s {ours.megabytes:4.0f} MB"]
        for peer in PEERS:
            if theirs := medians.get(peer):
                gains[peer].append(theirs.seconds / ours.seconds)
                cells.append(
                    f"{theirs.seconds:.3f} s {theirs.megabytes:4.0f} MB {gains[peer][-1]:5.2f}x"
                )
            else:
                cells.append("not installed")
        print_row(kernel.source.name + " *" * kernel.compute_bound, *cells)
    means = (f"{statistics.geometric_mean(each):.2f}x" if each else "" for each in gains.values())
    print_row("geometric mean", "", *means)
    print(f"\nMedians of {given.repeats} whole runs on {len(os.sched_getaffinity(0))} cores; the")
    print("results agree. Each factor is the peer's time over accomp's. * marks compute-bound.")


if __name__ == "__main__":
    main()
