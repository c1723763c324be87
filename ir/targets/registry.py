"""Where each pass lives. A pass's file is imported only when the pass is asked for."""

from __future__ import annotations

from importlib import import_module

from accomp.ir.transforms import Pass

_PASSES_BY_PACKAGE = {
    "transforms.canonical": (
        "canonicalize",
        "check-divisors",
        "forward-descriptors",
        "hoist-invariant-loads",
        "infer-purity",
        "move-buffers-to-heap",
        "print-last-writers",
        "promote-buffers-to-stack",
        "share-extents",
        "share-fp-environment",
        "sink-variables",
        "watch-temporaries",
    ),
    "transforms.device": (
        "acc-infer-pointer-data",
        "acc-release-locals",
        "check-device-calls",
        "check-dynamic-types",
        "check-shared-storage",
        "guard-clause-loads",
        "implicit-declare-target",
        "implicit-member-data",
        "instrument-profile",
        "omp-indirect-calls",
        "omp-legalize-data",
        "omp-map-components",
        "order-collapsed-loops",
    ),
    "transforms.directives": (
        "acc-auto-parallelize",
        "acc-compute-lowering",
        "acc-implicit-data",
        "acc-kernels-loops",
        "acc-loop-levels",
        "acc-loop-to-scf",
        "acc-optimize-firstprivate-map",
        "acc-recipe-generation",
        "acc-recipe-materialization",
        "acc-reduction-propagation",
        "acc-scalar-privatization",
        "acc-to-omp-host",
        "check-thread-locals",
        "omp-implicit-data",
        "omp-legalize-reductions",
        "omp-legalize-scans",
        "omp-legalize-teams",
        "omp-optimize-firstprivate-map",
        "omp-privatization",
        "omp-scalar-privatization",
        "omp-target-to-host",
    ),
    "transforms.linking": ("drop-imported-functions", "import-functions"),
    "transforms.loops": (
        "contract-arrays",
        "inline-routines",
        "lang-loop-to-scf",
        "omp-loops-to-scf",
        "parallelize-plain-loops",
        "slice-work-arrays",
    ),
    "targets.check": ("inline-formulas", "instrument-offload", "link-firstprivate-copies"),
    "targets.cuda": (
        "acc-read-scalars-on-host",
        "acc-share-firstprivate-arrays",
        "acc-to-omp-data",
        "gpu-check-device-code",
        "gpu-fuse-kernels",
        "gpu-kernel-outlining",
        "gpu-map-parallel-loops",
        "gpu-schedule-loops",
        "gpu-split-host-code",
        "omp-data-to-gpu",
        "omp-target-to-gangs",
    ),
    "targets.host": ("align-arrays", "ask-for-huge-pages"),
    "targets.host.scheduling": (
        "fuse-loops",
        "join-kernels",
        "lay-out-arrays",
        "schedule-loops",
        "tile-time-loops",
    ),
    "targets.host.threads": (
        "convert-scf-to-openmp",
        "privatize-atomics",
        "share-set-up-loops",
    ),
    "targets.host.vectors": (
        "buffer-accesses",
        "delay-stores",
        "hide-strides",
        "narrow-streaming-loops",
        "prefetch-rows",
        "prepare-masked-loops",
        "simplify-vector-branches",
        "split-complex",
        "vectorize-math",
        "version-strides",
        "version-unsigned",
    ),
    "targets.offload": (
        "acc-to-omp-offload",
        "omp-drop-repeated-maps",
        "omp-privatize-lanes",
        "omp-tune-for-nvptx",
    ),
}
_PACKAGES = {name: package for package, names in _PASSES_BY_PACKAGE.items() for name in names}

PASS_NAMES = tuple(sorted(_PACKAGES))


def load_pass(name: str) -> type[Pass]:
    """The pass of one of `PASS_NAMES`; its file has that name, with underscores."""
    module = import_module(f"accomp.ir.{_PACKAGES[name]}.{name.replace('-', '_')}")
    contents = vars(module).values()
    classes = (item for item in contents if isinstance(item, type) and issubclass(item, Pass))
    return next(kind for kind in classes if getattr(kind, "name", None) == name)
