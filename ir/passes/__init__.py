"""Passes, each in a file of its own and loaded only when asked for."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, ClassVar

if TYPE_CHECKING:
    from accomp.ir.diagnostics import Diagnostics
    from accomp.ir.dialects.builtin import Module
    from accomp.ir.dialects.func import Func


class Pass:
    """The annotated fields of a subclass are its options, and each has a default."""

    name: ClassVar[str]

    def __init__(self, **options: object) -> None:
        for option, value in options.items():
            assert option in type(self).__annotations__, f"{self.name} has no option '{option}'"
            setattr(self, option, value)

    def run(self, module: Module, diagnostics: Diagnostics) -> None:
        raise NotImplementedError


PASS_NAMES = (
    "acc-auto-parallelize",
    "acc-compute-lowering",
    "acc-implicit-data",
    "acc-infer-pointer-data",
    "acc-kernels-loops",
    "acc-loop-levels",
    "acc-loop-to-scf",
    "acc-optimize-firstprivate-map",
    "acc-recipe-generation",
    "acc-recipe-materialization",
    "acc-reduction-propagation",
    "acc-scalar-privatization",
    "acc-to-omp-host",
    "acc-to-omp-offload",
    "align-arrays",
    "canonicalize",
    "check-device-calls",
    "check-dynamic-types",
    "check-shared-storage",
    "check-thread-locals",
    "contract-arrays",
    "convert-scf-to-openmp",
    "delay-stores",
    "forward-descriptors",
    "fuse-loops",
    "hide-strides",
    "hoist-invariant-loads",
    "implicit-declare-target",
    "implicit-member-data",
    "infer-purity",
    "inline-routines",
    "instrument-offload",
    "instrument-profile",
    "lang-loop-to-scf",
    "merge-sections",
    "narrow-streaming-loops",
    "omp-drop-repeated-maps",
    "omp-implicit-data",
    "omp-legalize-data",
    "omp-legalize-reductions",
    "omp-legalize-teams",
    "omp-loops-to-scf",
    "omp-optimize-firstprivate-map",
    "omp-privatization",
    "omp-privatize-lanes",
    "omp-scalar-privatization",
    "omp-target-to-host",
    "omp-tune-for-nvptx",
    "order-collapsed-loops",
    "parallelize-plain-loops",
    "prepare-masked-loops",
    "print-last-writers",
    "privatize-atomics",
    "promote-buffers-to-stack",
    "schedule-loops",
    "share-extents",
    "simplify-vector-branches",
    "sink-variables",
    "split-complex",
    "vectorize-math",
    "version-strides",
    "version-unsigned",
)


def load_pass(name: str) -> type[Pass]:
    """The pass of one of `PASS_NAMES`; its file has that name, with underscores."""
    contents = vars(import_module(f"{__name__}.{name.replace('-', '_')}")).values()
    classes = (item for item in contents if isinstance(item, type) and issubclass(item, Pass))
    return next(kind for kind in classes if getattr(kind, "name", None) == name)


def bodies(module: Module) -> list[Func]:
    """The functions that the module defines."""
    from accomp.ir.dialects.func import Func

    return [op for op in module.body.entry if isinstance(op, Func) and op.body.blocks]
