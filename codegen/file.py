"""Lays out one C file: types, constants, prototypes, globals, then functions."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from typing import NamedTuple

from accomp.codegen import functions, literals, tree
from accomp.codegen.arithmetic import literal
from accomp.codegen.c_types import attribute_text, with_const
from accomp.codegen.expressions import Expressions, unprintable
from accomp.codegen.names import Name
from accomp.codegen.objects import initializer
from accomp.codegen.unit import Unit
from accomp.ir.core.operations import Operation, Region
from accomp.ir.core.types import (
    CHAR,
    VOID,
    ArrayType,
    ComplexType,
    FloatType,
    FunctionType,
    MemRefType,
    RecordType,
    Type,
    ViewType,
    is_arithmetic,
    pointee_of,
    split_array,
)
from accomp.ir.dialects import func, lang, memref, omp
from accomp.ir.dialects.builtin import Module
from accomp.ir.dialects.sharing import Recipe

_Remark = tree.Comment | tree.Pragma


class File(NamedTuple):
    """What the template prints, in order."""

    includes: Sequence[str]
    has_simd: bool
    overlays_types: bool
    strict_fp: bool
    requirements: Sequence[tree.Pragma]
    types: Sequence[tree.TypeDefinition]
    constants: Sequence[tree.Symbol]
    prototypes: Sequence[tree.Symbol]
    variables: Sequence[tree.Symbol]
    helpers: Sequence[tree.Symbol]
    reductions: Sequence[tree.Pragma]
    functions: Sequence[tree.Symbol]
    preamble: Sequence[str] = ()


class FileWriter:
    unit_kind = Unit
    language = functions.C

    def __init__(self, module: Module) -> None:
        self.unit = self.unit_kind(module)
        self._requirements: list[tree.Pragma] = []
        self._forward: list[tree.Symbol] = []
        self._helpers: list[tree.Symbol] = []
        self._parameters: dict[str, list[str]] = {}
        self._remarks: dict[Operation, list[_Remark]] = {}
        self._statics: dict[str, list[memref.Global]] = {}
        self._early: set[str] = set()
        """The functions that are mentioned above their definitions."""

    def write(self) -> File:
        unit = self.unit
        globals_, defined = self._sort_operations()
        variables = [self._variable(op) for op in globals_ if not op.external]
        definitions = [self._function(op) for op in defined]
        before_reductions = unit.mentioned
        unit.mentioned = set()
        reductions = [self._reduction(*key, name) for key, name in list(unit.reductions.items())]
        self._early |= unit.mentioned
        unit.mentioned |= before_reductions
        externals = [self._variable(op) for op in globals_ if op.external and self._is_used(op)]
        constants = self._constants()
        prototypes = self._prototypes()
        unit.types.finish()
        unit.headers.has_quads = _has_quads(unit.module)
        is_mixed = unit.headers.any_of_ours or unit.module.has_imports
        unit.names.settle(is_mixed or not unit.types.from_c)
        return File(
            unit.headers.lines(), unit.has_simd, _overlays_types(unit.module),
            unit.module.strict_fp,
            self._requirements, unit.types.definitions,
            constants, prototypes, [*self._forward, *externals, *variables], self._helpers,
            reductions, definitions,
        )  # fmt: skip

    def holds(self, op: Operation) -> bool:
        """Whether an operation of the module belongs in this file."""
        return True

    def _is_used(self, op: func.Linked) -> bool:
        return op.sym_name in self.unit.mentioned

    def _sort_operations(self) -> tuple[list[memref.Global], list[func.Func]]:
        """Defines the source's types; gives the file's variables and the functions with bodies."""
        operations = list(filter(self.holds, self.unit.module.body.entry))
        in_initializers = {
            address.symbol
            for op in operations
            if isinstance(op, memref.Global)
            for address in op.find(memref.GetGlobal)
        }
        globals_, defined = [], []
        remarks: list[_Remark] = []
        for op in operations:
            if isinstance(op, lang.Enum):
                self.unit.types.define_enum(op)
        for op in operations:
            match op:
                case lang.Typedef():
                    self.unit.types.define_typedef(op.type_name)
                case lang.Comment() | lang.Pragma():
                    kind = tree.Comment if isinstance(op, lang.Comment) else tree.Pragma
                    remarks.append(kind(op.text))
                case omp.Requires():
                    words = [f.clause for f in op.fields if f.clause and getattr(op, f.name)]
                    self._requirements.append(tree.Pragma(" ".join(["omp requires", *words])))
                case func.Linked() if op.from_header:
                    pass
                case memref.Global() if _is_local_static(op) and op.sym_name not in in_initializers:
                    self._statics.setdefault(op.scope or "", []).append(op)
                case memref.Global():
                    globals_.append(op)
                    self._remarks[op], remarks = remarks, []
                case func.Func():
                    if op.body.blocks:
                        defined.append(op)
                        self._remarks[op], remarks = remarks, []
                case lang.Include() | lang.Define() | lang.Undefine() | lang.Enum() | Recipe():
                    pass
                case _:
                    raise unprintable(op)
        return globals_, defined

    def _symbol(self, op: func.Linked, text: str) -> tree.Symbol:
        return tree.Symbol(
            text,
            self.unit.symbol_names[op.sym_name],
            op.location,
            None if op.private else op.sym_name,
            op.c_attributes,
            on_device=self._is_on_device(op),
        )

    def _is_on_device(self, op: func.Linked) -> bool:
        """Whether it stands under `declare target`."""
        return op.declare_target == "to" or (isinstance(op, func.Func) and bool(op.declare_target))

    # Variables

    def _variable(self, op: memref.Global) -> tree.Symbol:
        unit = self.unit
        token = unit.symbol_names[op.sym_name].token
        text = self._variable_text(op, token)
        attributes = list(op.c_attributes)
        attributes += [f"aligned({op.alignment})"] if op.alignment else []
        if self._is_used(op) and not op.external:  # By the initializer of an earlier variable.
            self._forward.append(self._symbol(op, self._forward_text(op, text)))
        value = self._initial_value(op)
        attributes += ["common"] if op.common and value is None and not op.external else []
        pragmas = []
        if op.declare_target == "link":
            pragmas.append(tree.Pragma(f"omp declare target link({token})"))
        return self._symbol(op, text)._replace(
            attributes=attributes,
            initializer=value,
            pragmas=pragmas,
            comments=self._remarks.get(op, ()),
        )

    def _variable_text(self, op: memref.Global, token: str) -> str:
        words = ["static"] if op.private else ["extern"] if op.external else []
        words += ["_Thread_local"] if op.thread_local else []
        return " ".join([*words, self.unit.types.declare(op.type, token)])

    def _forward_text(self, op: memref.Global, text: str) -> str:
        return text if op.private else f"extern {text}"

    def _initial_value(self, op: memref.Global) -> str | None:
        if op.starts_as_zeros:
            return None
        out = functions.expressions_for(self.unit, op.initializer, language=self.language)
        out.is_static = True
        if op.initial_value is None:
            return initializer(out, op.initializer.exits()[0].operands[0])
        return _numbers(out, op.initial_value, op.type)

    def _constants(self) -> list[tree.Symbol]:
        unit = self.unit
        constants = unit.constants.values()
        enumerators = [f"{c.name.token} = {c.literal.text}" for c in constants if c.is_enumerator]
        if enumerators:
            unit.types.definitions.insert(0, tree.TypeDefinition("enum", enumerators=enumerators))
        return [
            tree.Symbol(
                f"static {unit.types.declare(with_const(c.type), c.name.token)}",
                c.name,
                unit.module.location,
                initializer=c.literal.text,
                on_device=c.on_device,
            )
            for c in constants
            if not c.is_enumerator
        ]

    # Functions

    def _function_text(self, op: func.Func, parameters: Sequence[str]) -> str:
        token = self.unit.symbol_names[op.sym_name].token
        words = ["static"] if op.private else []
        if op.private and op.inline:
            words.append("inline")
        return " ".join([*words, functions.head(self.unit, token, op.function_type, parameters)])

    def _function(self, op: func.Func) -> tree.Symbol:
        unit = self.unit
        if self._is_used(op):
            self._early.add(op.sym_name)
        with unit.names.scope():
            statics = [
                s for variable in self._statics.get(op.sym_name, ()) for s in self._static(variable)
            ]
            parameters, body = functions.define(
                unit, op.body, statics, self._is_device_code(op), self.language
            )
        self._parameters[op.sym_name] = parameters
        symbol = self._symbol(op, self._function_text(op, parameters))
        compact = (
            op.private
            and not unit.types.from_c
            and len(body) == 1
            and isinstance(body[0], tree.Simple)
        )
        return symbol._replace(body=body, comments=self._remarks[op], compact=compact)

    def _is_device_code(self, op: func.Func) -> bool:
        return self._is_on_device(op)

    def _static(self, op: memref.Global) -> list[tree.Statement]:
        name = self.unit.names.local(op.source_name or op.sym_name)
        self.unit.symbol_names[op.sym_name] = name
        symbol = self._variable(op)
        text = symbol.text + attribute_text(symbol.attributes)
        return [tree.Declaration(text, name, symbol.initializer), *symbol.pragmas]

    def _prototypes(self) -> list[tree.Symbol]:
        """Every function gets one if the linker may have to know it by another name."""
        prototypes = []
        for op in self.unit.symbols.values():
            if not isinstance(op, func.Func) or op.from_header or not self.holds(op):
                continue
            if op.body.blocks or self._is_used(op):
                inputs = op.function_type.inputs
                parameters = self._parameters.get(op.sym_name) or [
                    self.unit.types.parameter(type_) for type_ in inputs
                ]
                symbol = self._symbol(op, self._function_text(op, parameters))
                needed = not op.body.blocks or op.sym_name in self._early
                prototypes.append(symbol._replace(optional=not needed))
        return prototypes

    # Reductions that C lacks

    def _reduction(self, symbol: str, type_: Type, name: Name) -> tree.Pragma:
        op = self.unit.symbols[symbol]
        assert isinstance(op, omp.DeclareReduction)
        if op.operator == "eqv":
            combiner, start = "omp_out = !omp_out == !omp_in", "omp_priv = 1"
        else:
            combiner = f"{self._helper(op.combiner, f'{symbol}_combine')}(&omp_out, &omp_in)"
            start = ""
            if op.init.blocks:
                start = f"{self._helper(op.init, f'{symbol}_start')}(&omp_priv, &omp_orig)"
        element = self.unit.types.name(type_.qualified())
        text = f"omp declare reduction({name.token} : {element} : {combiner})"
        return tree.Pragma(text, [tree.Clause("initializer", [start])] if start else [])

    def _helper(self, region: Region, wanted: str) -> str:
        unit = self.unit
        name = unit.names.at_file_scope(wanted)
        with unit.names.scope():
            parameters, body = functions.define(unit, region)
        text = f"static inline {functions.head(unit, name.token, FunctionType(()), parameters)}"
        self._helpers.append(tree.Symbol(text, name, region.parent.location, body=body))
        return unit.names.use(name)


def _has_quads(module: Module) -> bool:
    quad = FloatType(128)
    kinds = {value.type for op in module.walk() for value in op.results}
    kinds |= {each.element for each in kinds if isinstance(each, ViewType)}
    return quad in kinds or ComplexType(quad) in kinds


def _overlays_types(module: Module) -> bool:
    """Whether Fortran reaches storage as a type other than its own, as EQUIVALENCE does."""
    if module.language != "fortran":
        return False
    records = (pointee_of(field.record.type) for field in module.find(lang.Field))
    if any(isinstance(each, RecordType) and each.is_union for each in records):
        return True
    for cast in module.find(lang.Cast):
        types = [value.type for value in (cast.operand, cast.result)]
        held = {split_array(t.pointee)[0] for t in types if isinstance(t, MemRefType)}
        if len(held) == 2 and VOID not in held and _holds_numbers(cast.result_type):
            return True
    return False


def _holds_numbers(address: Type) -> bool:
    element = split_array(pointee_of(address))[0]
    return is_arithmetic(element) and element != CHAR


def _is_local_static(op: memref.Global) -> bool:
    return bool(op.scope) and op.private and not op.declare_target


def _numbers(out: Expressions, values: Sequence[float], type_: Type) -> str:
    """The initializer for the first numbers of an object, in memory order."""
    if isinstance(type_, ComplexType):
        parts = ", ".join(_numbers(out, [part], type_.element) for part in [*values, 0.0][:2])
        return out.complex_constant(parts)
    if not isinstance(type_, ArrayType):
        return literal(out, values[0], type_).text
    if isinstance(values, bytes) and out.fills_with_string(values, type_):
        return literals.string(values.rstrip(bytes(1))).text
    element, shape = split_array(type_.element)
    size = max(prod(length or 0 for length in shape), 1) * (1 + isinstance(element, ComplexType))
    rows = (values[start : start + size] for start in range(0, len(values), size))
    return "{" + (", ".join(_numbers(out, row, type_.element) for row in rows) or "0") + "}"
