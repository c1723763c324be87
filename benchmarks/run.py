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
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from builders import ACCOMP, PEERS, Builder
from chart import draw
from suites import SUITES, Kernel


class Measurement(NamedTuple):
    seconds: float
    megabytes: float
    results: dict[str, float]


def build(builder: Builder, kernel: Kernel, folder: Path) -> Path | None:
    folder /= re.sub(r"\W", "_", f"{kernel.source.name} {builder.name}")
    folder.mkdir()
    program = folder / kernel.source.stem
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
        sys.exit(f"{program.parent.name} {arguments} failed:\n{printed}")
    return Measurement(seconds, usage.ru_maxrss / 1024, results)


def build_all(kernels: list[Kernel], peers: tuple[Builder, ...], folder: Path) -> dict:
    """For each kernel's source, the program of each builder that is installed."""
    jobs = [(builder, kernel) for kernel in kernels for builder in (ACCOMP, *peers)]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        programs = list(pool.map(lambda job: build(*job, folder), jobs))
    built = {kernel.source: {} for kernel in kernels}
    for (builder, kernel), program in zip(jobs, programs, strict=True):
        if program:
            built[kernel.source][builder] = program
    return built


def compare(kernel: Kernel, built: dict, size: str, repeats: int) -> dict[Builder, Measurement]:
    """The median run of each build. They take turns, so that a noisy moment hits all alike."""
    runs = {builder: [] for builder in built}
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
    rest = " | ".join(f"{cell:>15}" for cell in cells[1:])
    print(f"| {cells[0]:24} | {rest} |", flush=True)


def print_table(
    kernels: list[Kernel], built: dict, peers: tuple[Builder, ...], size: str, repeats: int
) -> dict[str, float]:
    """Gives each kernel's gain over its fastest peer."""
    print_row(f"{size} size", ACCOMP.name, *(peer.name for peer in peers), "gain", "memory")
    print_row(*["---"] * (4 + len(peers)))
    gains, factors = {}, {peer: [] for peer in peers}
    for kernel in kernels:
        medians = compare(kernel, built[kernel.source], size, repeats)
        ours = medians.pop(ACCOMP)
        cells = dict.fromkeys(peers, "")
        for peer, theirs in medians.items():
            factors[peer].append(theirs.seconds / ours.seconds)
            cells[peer] = f"{theirs.seconds:.3f} s {factors[peer][-1]:5.2f}x"
        fastest = min(medians.values(), default=ours)
        gains[kernel.source.name] = gain = fastest.seconds / ours.seconds
        memory = f"{ours.megabytes:.0f} MB {ours.megabytes / fastest.megabytes:5.2f}x"
        name = kernel.source.name + " *" * kernel.compute_bound
        print_row(name, f"{ours.seconds:.3f} s", *cells.values(), f"{gain:.2f}x", memory)
    columns = (*factors.values(), gains.values())
    means = (f"{statistics.geometric_mean(each):.2f}x" if each else "" for each in columns)
    print_row("geometric mean", "", *means, "")
    print()
    return gains


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="KERNEL", help="default: the whole suite")
    parser.add_argument("--suite", choices=SUITES, default="samples")
    parser.add_argument("--size", choices=("small", "large"), help="default: both")
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--chart", type=Path, metavar="FILE.svg", help="draw the gains")
    given = parser.parse_args()
    suite = {kernel.source.stem: kernel for kernel in SUITES[given.suite]}
    if unknown := set(given.names) - set(suite):
        parser.error(f"no kernel named {unknown.pop()}; choose from {', '.join(suite)}")
    kernels, peers = [suite[name] for name in given.names or suite], PEERS[given.suite]

    with tempfile.TemporaryDirectory() as folder:
        built = build_all(kernels, peers, Path(folder))
        sizes = [given.size] if given.size else ["small", "large"]
        gains = {size: print_table(kernels, built, peers, size, given.repeats) for size in sizes}
    cores = len(os.sched_getaffinity(0))
    print(f"Medians of {given.repeats} whole runs on {cores} cores; the results agree. A factor is")
    print("a peer's time over accomp's. Gain and peak memory are against the fastest peer.")
    if any(kernel.compute_bound for kernel in kernels):
        print("* marks the compute-bound.")
    if given.chart:
        given.chart.write_text(draw(gains, cores))


if __name__ == "__main__":
    main()
