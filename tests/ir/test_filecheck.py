"""Every .mlir file here that has RUN lines: each pipes `accomp opt` into FileCheck."""

import re
import shlex

import pytest
from filecheck.main import main as filecheck
from support import TESTS

RUN = re.compile(r"// RUN: accomp opt %s(.*?)( 2>&1)? \| filecheck %s(.*)")
CASES = [
    pytest.param(path, run, id=f"{path.parent.name}/{path.stem}")
    for path in sorted(TESTS.glob("ir/**/*.mlir"))
    if path.parent.name != "invalid"
    for run in RUN.findall(path.read_text()) or [None]
]


@pytest.mark.parametrize(("path", "run"), CASES)
def test_run_line(accomp, tmp_path, path, run):
    assert run, "the file has no RUN line"
    options, with_errors, check_options = run
    done = accomp("opt", path, *shlex.split(options), ACCOMP_VERIFY="text")
    output = tmp_path / "output"
    output.write_text((done.stderr if with_errors else "") + done.stdout)
    words = ["filecheck", str(path), "--input-file", str(output), *shlex.split(check_options)]
    with pytest.raises(SystemExit) as checked:
        filecheck(words)
    assert checked.value.code == 0, output.read_text()
