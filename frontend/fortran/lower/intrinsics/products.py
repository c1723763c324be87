"""DOT_PRODUCT and MATMUL."""

from __future__ import annotations

from collections.abc import Callable

from accomp.frontend.fortran import tree
from accomp.frontend.fortran.lower import arrays
from accomp.frontend.fortran.lower.intrinsics.support import Function, Site, blank, reusable
from accomp.frontend.fortran.lower.values import Array, Indices, Scalar, number
from accomp.ir.core import Value
from accomp.ir.dialects import complex as complex_
from accomp.ir.types import BOOL, ComplexType


def _accumulate(site: Site, total: Value, left: Scalar, right: Scalar) -> None:
    """Adds a product to the variable at `total`; for logicals, that is .or. of .and."""
    b, type_ = site.b, site.result_type
    factors = (b.convert(number(side), type_) for side in (left, right))
    product = b.binary("&" if type_ == BOOL else "*", *factors)
    so_far = b.convert(b.load(total), type_)
    site.ctx.store(b.binary("|" if type_ == BOOL else "+", so_far, product), total)


def _inner(site: Site, extent: Value, factors: Callable[[Value], tuple[Scalar, Scalar]]) -> Value:
    total = site.ctx.spill(site.b.constant(0, site.result_type), name="dot")
    with site.ctx.loops([extent]) as (k,):
        _accumulate(site, total, *factors(k))
    return site.b.load(total)


def _dot_product(site: Site) -> Value:
    left, right = (site.ctx.array(expr) for expr in site.given.values())

    def factors(k: Value) -> tuple[Scalar, Scalar]:
        x = number(left.element([k]))
        x = site.b.value(complex_.Conj(x)) if isinstance(x.type, ComplexType) else x
        return x, right.element([k])

    return _inner(site, left.extents[0], factors)


def _matmul(site: Site) -> Array:
    ctx, b = site.ctx, site.b
    first, second = site.given.values()
    left, right = reusable(ctx, first), reusable(ctx, second)
    rows, inner, columns = left.extents[:-1], left.extents[-1], right.extents[1:]
    with b.if_(b.compare("ne", inner, right.extents[0])):
        ctx.fail("the extents of matmul's arguments do not agree")
    result = blank(ctx, site.call.type, [*rows, *columns])

    def dot(at: Indices) -> Value:
        i, j = at[: len(rows)], at[len(rows) :]
        return _inner(site, inner, lambda k: (left.element([*i, k]), right.element([k, *j])))

    # The innermost loop follows the left operand's memory.
    if not rows or (isinstance(first, tree.IntrinsicCall) and first.name == "transpose"):
        arrays.fill(ctx, result, Array(result.type, result.extents, dot))
        return result
    arrays.fill(ctx, result, b.constant(0, site.result_type))
    with ctx.loops([*rows, inner, *columns]) as (i, k, *j):
        _accumulate(site, result.at([i, *j]).address, left.element([i, k]), right.element([k, *j]))
    return result


FUNCTIONS: dict[str, Function] = {"dot_product": _dot_product, "matmul": _matmul}
