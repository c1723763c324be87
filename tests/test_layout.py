"""Imports run one way: ir <- frontend, codegen <- driver."""

import ast

import pytest
from support import ROOT

MAY_IMPORT = {
    "ir": {"ir"},
    "frontend": {"ir", "frontend"},
    "codegen": {"ir", "codegen", "templates"},
    "driver": {"ir", "frontend", "codegen", "driver"},
}
ONLY_IN = {"fparser": "frontend/fortran", "pycparser": "frontend/c"}


def imports(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import"
            yield from ([*node.module.split("."), alias.name] for alias in node.names)


@pytest.mark.parametrize("folder", MAY_IMPORT)
def test_imports_run_one_way(folder):
    for path in (ROOT / folder).rglob("*.py"):
        for package, *inside in imports(path):
            assert package not in MAY_IMPORT, f"{path}: import accomp.{package}"
            if package == "accomp" and inside != ["__version__"]:
                assert inside[0] in MAY_IMPORT[folder], f"{path} imports accomp.{inside[0]}"
            if package in ONLY_IN:
                assert path.is_relative_to(ROOT / ONLY_IN[package]), f"{path} imports {package}"
