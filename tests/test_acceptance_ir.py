"""The acceptance cases for `accomp opt`, whose RUN lines pipe it into FileCheck."""

import re

import pytest
from support import TESTS


@pytest.mark.parametrize("path", sorted(TESTS.glob("acceptance/ir/*")), ids=lambda path: path.stem)
def test_run_line(accomp, tool, path):
    passes = re.search(r"RUN: accomp opt %s -p (\S+) \| filecheck %s", path.read_text())[1]
    tool("filecheck", path, stdin=accomp("opt", path, "-p", passes).stdout)
