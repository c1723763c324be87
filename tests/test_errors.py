"""Each file under errors/ is refused, at a line marked `ERROR` or `ERROR: part of the message`.

Every mark that gives a message must be reported.
"""

import re

import pytest
from support import SOURCE_SUFFIXES, TESTS

FILES = sorted([*TESTS.glob("errors/*/*"), *TESTS.glob("acceptance/errors/*")])
MARK = re.compile(r"ERROR(?:: *(.*?))? *(?:\*/)? *$")


@pytest.mark.parametrize(
    "path",
    [path for path in FILES if path.suffix in SOURCE_SUFFIXES],
    ids=lambda path: str(path.relative_to(TESTS)),
)
def test_refused(accomp, path):
    lines = enumerate(path.read_text("latin-1").split("\n"), 1)
    marks = {number: mark[1] for number, line in lines if (mark := MARK.search(line))}
    stderr = accomp("translate", path, status=1).stderr
    found = re.findall(rf"{re.escape(path.name)}:(\d+):(?:\d+:)? error: (.*)", stderr)
    assert found, stderr
    assert int(found[0][0]) in marks, stderr
    for number, wanted in marks.items():
        messages = [message for line, message in found if int(line) == number]
        assert not wanted or any(wanted in message for message in messages), stderr
