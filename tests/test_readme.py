"""The README's example is what the compiler prints, and the docs' links lead somewhere."""

import re

import pytest
from support import ROOT


def test_the_example_is_true(accomp, write):
    blocks = dict(re.findall(r"```(\w+)\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL))
    write({"smooth.f90": blocks["fortran"]})
    assert blocks["c"] in accomp("translate", "smooth.f90").stdout


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name
)
def test_links_lead_to_files(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []
