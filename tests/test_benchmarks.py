"""The benchmark command works, and a kernel's builds agree."""

import sys
from xml.etree import ElementTree

import pytest
from support import ROOT


@pytest.mark.needs("gfortran")
def test_a_small_run_prints_the_table(tool):
    command = [sys.executable, ROOT / "benchmarks" / "run.py", "--size=small", "--repeats=1"]
    table = tool(*command, "jacobi", "monte_carlo").stdout
    rows = {line.split()[1]: line for line in table.splitlines() if line.startswith("|")}
    assert rows["jacobi.f90"].count(" s ") == rows["monte_carlo.c"].count(" s ") == 3


@pytest.mark.needs("gfortran", "clang-22")
def test_the_kernel_suite_draws_its_chart(tool, tmp_path):
    command = [sys.executable, ROOT / "benchmarks" / "run.py", "--size=small", "--repeats=1"]
    tool(*command, "--suite=kernels", f"--chart={tmp_path / 'gains.svg'}", "deposit")
    labels = [text.text for text in ElementTree.parse(tmp_path / "gains.svg").iter()]
    assert {"deposit.c", "geometric mean"} <= set(labels)
