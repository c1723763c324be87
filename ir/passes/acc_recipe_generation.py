"""Gives each private, firstprivate and reduction clause its recipe.

    acc.private varPtr(%t)   ->   acc.private varPtr(%t) recipe(@private.1f0c)

First the variable is brought to its simplest form, so that the copy is a plain C array wherever
it can be: an allocatable that the region only indexes becomes its array value, and an array of
constant shape its storage.
"""

from dataclasses import dataclass

from accomp.ir.analysis.addresses import may_be_absent, users_in
from accomp.ir.builder import Builder, SymbolTable
from accomp.ir.diagnostics import Diagnostics
from accomp.ir.dialects import acc
from accomp.ir.dialects.builtin import Module
from accomp.ir.hoisting import fixed_storage, loaded_before, rewrap
from accomp.ir.materialize import only_indexed
from accomp.ir.passes import Pass
from accomp.ir.recipes import acc_recipe


@dataclass(frozen=True)
class AccRecipeGeneration(Pass):
    name = "acc-recipe-generation"

    def run(self, module: Module, diagnostics: Diagnostics) -> None:
        table = SymbolTable(module)
        for op in module.find(acc.Privatizing):
            for entry in acc.entries((*op.privates, *op.firstprivates, *op.reductions)):
                if isinstance(entry, acc.PrivateCopy) and entry.recipe is None:
                    _simplify(op, entry)
                    entry.recipe = acc_recipe(table, entry)


def _simplify(op: acc.Privatizing, entry: acc.PrivateCopy) -> None:
    copy = entry.result
    if only_indexed(op, copy) and not may_be_absent(entry.var):
        entry.var = loaded_before(entry, entry.var)
        copy.type = entry.var.type
        for load in users_in(op, copy):
            load.replace_with([copy])
    elif (data := fixed_storage(entry.var, Builder.before(entry))) is not None:
        rewrap(copy, entry.var, data, op.regions[0])
        entry.var = data
