"""The checker's pipeline."""

from __future__ import annotations

from accomp.ir.targets import stages
from accomp.ir.targets.pipeline import Step, Steps, Target


class Check(Target):
    """Judges the source as written, so no pass that would mend or move an access runs."""

    def steps(self) -> Steps:
        yield Step("share-fp-environment")
        yield Step("omp-scalar-privatization", "omp", {"keep_shared": True})
        yield Step("link-firstprivate-copies", "omp", {"openmp": True})
        yield from stages.openmp_data_attributes(reported=True)
        yield from self._loops_as_written()
        yield Step("acc-implicit-data", "acc")
        for step in stages.openacc_private_copies(self.options):
            if step.name == "acc-optimize-firstprivate-map":
                yield Step("link-firstprivate-copies", "acc")
            yield step
        yield Step("inline-formulas")
        yield Step("instrument-offload")
        yield from stages.openmp_on_shared_memory()
        yield from self._host_code()

    def _loops_as_written(self) -> Steps:
        yield Step("lang-loop-to-scf", None, {"keep_shared": True})
        yield Step("acc-scalar-privatization", "acc", {"keep_shared": True})
        yield Step("acc-loop-levels", "acc", {"keep_written": True})

    def _host_code(self) -> Steps:
        yield Step("acc-to-omp-host")
        yield Step("convert-scf-to-openmp", "acc")
        yield Step("omp-legalize-reductions")
        yield Step("canonicalize")
        yield Step("omp-legalize-teams", "omp")
