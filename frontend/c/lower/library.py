"""The C library's functions that the optimiser knows."""

from __future__ import annotations

from accomp.ir.dialects import arith, math
from accomp.ir.dialects import complex as complex_

_REAL: dict[str, type[arith.Unary | arith.Binary]] = {
    "fabs": math.AbsF, "acos": math.Acos, "acosh": math.Acosh, "asin": math.Asin,
    "asinh": math.Asinh, "atan": math.Atan, "atanh": math.Atanh, "ceil": math.Ceil,
    "cos": math.Cos, "cosh": math.Cosh, "erf": math.Erf, "erfc": math.Erfc, "exp": math.Exp,
    "floor": math.Floor, "log": math.Log, "log10": math.Log10, "round": math.Round,
    "sin": math.Sin, "sinh": math.Sinh, "sqrt": math.Sqrt, "tan": math.Tan, "tanh": math.Tanh,
    "trunc": math.Trunc, "atan2": math.Atan2, "copysign": math.CopySign, "pow": math.PowF,
    "fmax": arith.MaxNumF, "fmin": arith.MinNumF, "fmod": arith.RemF,
    "creal": complex_.Re, "cimag": complex_.Im, "conj": complex_.Conj, "cabs": complex_.Abs,
}  # fmt: skip
_OTHER_PURE = (
    *("exp2", "exp10", "expm1", "log2", "log1p", "logb", "ilogb", "cbrt", "hypot", "tgamma", "fma"),
    *("fdim", "ldexp", "scalbn", "remainder", "rint", "nearbyint", "lrint", "lround", "llround"),
    *("llrint", "nextafter", "j0", "j1", "jn", "y0", "y1", "yn", "carg", "cexp", "clog", "cpow"),
    *("csqrt", "csin", "ccos", "ctan", "csinh", "ccosh", "ctanh", "casin", "cacos", "catan"),
)
_SUFFIXES = ("", "f", "l")

OPERATIONS = {name + suffix: kind for name, kind in _REAL.items() for suffix in _SUFFIXES}
OPERATIONS |= dict.fromkeys(("abs", "labs", "llabs"), math.AbsI)
PURE = frozenset(name + suffix for name in _OTHER_PURE for suffix in _SUFFIXES)

# A file that names one of these can tell whether, and when, a maths function was called.
OBSERVERS = frozenset(("EDOM", "ERANGE", "fetestexcept", "fesetround", "feenableexcept"))
