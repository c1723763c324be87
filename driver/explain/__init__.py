"""`accomp explain`: what became of each directive and loop, and why."""

from __future__ import annotations

import json
from collections.abc import Sequence
from pathlib import Path

from accomp.driver import outputs
from accomp.driver.errors import report
from accomp.driver.explain.findings import as_text, findings_of
from accomp.driver.options import BuildOptions, Source, Target
from accomp.driver.progress import Progress
from accomp.driver.project import Project
from accomp.driver.session import Session
from accomp.driver.translation import Product, Study


def explain(
    options: BuildOptions,
    sources: Sequence[Source],
    targets: Sequence[Target],
    form: str,
    after: str | None,
    output: Path | None,
) -> None:
    product = Product("page" if form == "html" else "report", after)
    studies: list[dict[str, Study]] = [{} for _ in sources]
    for target in targets:
        session = Session(options._replace(target=target))
        with (
            Progress(len(sources), 1) as progress,
            Project(session, sources, progress, product) as project,
        ):
            list(project.translate())
        for by_target, unit in zip(studies, project.translations, strict=True):
            assert unit.study is not None
            by_target[target] = unit.study
    report(project.warnings)
    findings = [
        findings_of({target: study.report for target, study in by_target.items()}, unit.warnings)
        for by_target, unit in zip(studies, project.translations, strict=True)
    ]
    everything = [finding for of_file in findings for finding in of_file]
    if form == "html":
        from accomp.driver.explain.page import page

        text = page(sources, studies, findings, after)
    elif form == "json":
        text = json.dumps([finding.as_json() for finding in everything], indent=2) + "\n"
    else:
        text = as_text(everything)
    outputs.deliver(text, output, project.files_read)
    session.cache.trim()
