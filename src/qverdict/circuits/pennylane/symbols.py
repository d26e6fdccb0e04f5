"""Arrays of symbols that follow NumPy's functions, and record them as Qiskit expressions.

Qiskit's expressions know few functions, so the others are written in terms of those few.
"""

import operator
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from typing import Any

import autoray
import numpy as np
import pennylane as qml
from qiskit.circuit import ParameterExpression

# An expression is a tree, so each nested tanh or maximum multiplies its length.
_MOST_CHARACTERS = 100_000


def _tanh(a: Any) -> Any:
    """Return tanh in a form whose value and slope overflow nowhere."""
    up, down = (a - abs(a)).exp(), (-a - abs(a)).exp()
    return (up - down) / (up + down)


def _step(sign: Any) -> Any:
    """Return 1 for a sign of 1, and 0 for a sign of 0 or -1."""
    return (sign**2 + sign) / 2


def _extreme(direction: int, a: Any, b: Any) -> Any:
    """Return the larger value for a direction of 1, and the smaller for -1.

    The other value is multiplied by zero, since a sum that cancels it would lose digits.
    """
    for own, other in ((a, b), (b, a)):
        if isinstance(other, float) and other == -direction * np.inf:
            return own
    return _share(direction, a, b) * a + _share(-direction, a, b) * b


def _share(direction: int, a: Any, b: Any) -> Any:
    """Return 1 if `a` lies beyond `b` in the direction, a half if they are equal, and otherwise 0.

    Without the abs, Qiskit would take minutes to simplify nested products of such factors.
    """
    return abs((1 + direction * _sign(a - b)) / 2)


def _sign(a: Any) -> Any:
    return a.sign() if isinstance(a, ParameterExpression) else float(np.sign(a))


def _arcsinh(a: Any) -> Any:
    side = 1 - 2 * _step(-a.sign())  # The sum below would cancel for a large negative number.
    return side * (side * a + (a**2 + 1) ** 0.5).log()


_ARITHMETIC: dict[str, Callable[..., Any]] = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.truediv,
    "power": operator.pow,
    "negative": operator.neg,
    "positive": lambda a: a,
    "conjugate": operator.methodcaller("conjugate"),
    "absolute": abs,
    "square": lambda a: a**2,
}
_UFUNCS: dict[str, Callable[..., Any]] = {
    **_ARITHMETIC,
    **{
        name: operator.methodcaller(name)
        for name in ("sin", "cos", "tan", "arcsin", "arccos", "arctan", "exp", "log", "sign")
    },
    "fabs": abs,
    "sqrt": lambda a: a**0.5,
    "cbrt": lambda a: a.sign() * abs(a) ** (1 / 3),
    "reciprocal": lambda a: 1 / a,
    "hypot": lambda a, b: (a**2 + b**2) ** 0.5,
    "exp2": lambda a: (np.log(2) * a).exp(),
    "expm1": lambda a: a.exp() - 1,
    "log1p": lambda a: (1 + a).log(),
    "log2": lambda a: a.log() / np.log(2),
    "log10": lambda a: a.log() / np.log(10),
    "sinh": lambda a: (a.exp() - (-a).exp()) / 2,
    "cosh": lambda a: (a.exp() + (-a).exp()) / 2,
    "tanh": _tanh,
    "expit": lambda a: (1 + _tanh(a / 2)) / 2,
    "arcsinh": _arcsinh,
    "arccosh": lambda a: (a + (a**2 - 1) ** 0.5).log(),
    "arctanh": lambda a: ((1 + a) / (1 - a)).log() / 2,
    "deg2rad": lambda a: a * (np.pi / 180),
    "radians": lambda a: a * (np.pi / 180),
    "maximum": partial(_extreme, 1),
    "minimum": partial(_extreme, -1),
    "greater": lambda a, b: _step((a - b).sign()),
    "less": lambda a, b: _step((b - a).sign()),
    "greater_equal": lambda a, b: 1 - _step((b - a).sign()),
    "less_equal": lambda a, b: 1 - _step((a - b).sign()),
    "equal": lambda a, b: 1 - (a - b).sign() ** 2,
    "not_equal": lambda a, b: (a - b).sign() ** 2,
}


def _arctan2(y: Any, x: Any) -> Any:
    at_origin = (x == 0) * (y == 0)
    return np.arctan(y / (x + at_origin)) + np.pi * (x < 0) * (2 * (y >= 0) - 1)


def _clip(a: Any, low: Any, high: Any) -> Any:
    return np.minimum(np.maximum(a, low), high)


def _branch(taken: Any, value: Any) -> Any:
    """Return `value` where `taken` is 1, and zero elsewhere, even if `value` is not finite there.

    Where the branch is not taken, its formula is evaluated at a point where it is finite.
    """
    if not isinstance(taken, Symbol):
        return value if taken else 0.0
    flag, formula = abs(expression(taken)), expression(value)
    if isinstance(value, Symbol) and re.search(r"exp|log|asin|acos|\*\*|/", str(formula)):
        safe = _finite_point(formula)
        formula = formula.subs({p: flag * p + abs(1 - flag) * at for p, at in safe.items()})
    return _limited(flag * formula, "where")


def _finite_point(formula: ParameterExpression) -> dict[Any, float]:
    """Return values of the parameters at which the formula is real and finite, if any are found."""
    rng, parameters = np.random.default_rng(0), sorted(formula.parameters, key=str)
    for high in (1, -1, 10, -10, 1e3, -1e3, 1e6, -1e6) * 4:
        point = {p: round(high * rng.uniform(0.1, 0.9), 3) for p in parameters}
        with suppress(ArithmeticError):
            value = formula.bind_all(point)
            if not isinstance(value, complex) and np.isfinite(value):
                return point
    return {}


def _limited(result: Any, name: str) -> "Symbol":
    if len(str(result)) > _MOST_CHARACTERS:
        raise TypeError(f"the formula of an angle passes {_MOST_CHARACTERS:,} characters at {name}")
    return Symbol(result)


def _extreme_of_all(ufunc: np.ufunc, values: np.ndarray) -> "Symbol":
    """Return a vector's maximum or minimum as the mean of the values that no other one beats.

    This formula grows with the square of their number, and nested pairs would grow exponentially.
    """
    direction, terms = 1 if ufunc is np.maximum else -1, [expression(each) for each in values]
    total = count = 0.0
    for k, own in enumerate(terms):
        # A sum is used, since Qiskit takes exponential time to simplify a long product.
        signs = (_sign(direction * (other - own)) for other in terms[:k] + terms[k + 1 :])
        weight = abs(1 - _sign(sum(abs(_step(sign)) for sign in signs)))
        total, count = total + weight * own, count + weight
        _limited(total, ufunc.__name__)
    return Symbol(total * abs(1 / count))


_COMPOSED: dict[str, Callable[..., Any]] = {"arctan2": _arctan2, "clip": _clip}


def _apply(ufunc: np.ufunc, *operands: Any) -> Any:
    """Apply a NumPy function to single symbols and numbers."""
    name, operands = ufunc.__name__, tuple(map(_element, operands))
    if not any(isinstance(each, Symbol) for each in operands):
        return ufunc(*operands)
    if name == "real":  # which newer NumPy calls for a variance
        return operands[0]
    if name in _COMPOSED:
        return _element(_COMPOSED[name](*(np.asarray(a, object).view(Symbols) for a in operands)))
    if name not in _UFUNCS:
        raise TypeError(f"a gate's angle cannot hold the function {name}")
    result = _UFUNCS[name](*map(expression, operands))
    return Symbol(result) if name in _ARITHMETIC else _limited(result, name)


def _operator(ufunc: np.ufunc, reflected: bool = False) -> Callable[..., Any]:
    def method(self: "Symbol", *other: Any) -> Any:
        own = np.asarray(self).view(Symbols)
        result = ufunc(*other, own) if reflected else ufunc(own, *other)
        return result if result.ndim else result.item()

    return method


class _FunctionsAsMethods:
    def __getattr__(self, name: str) -> Any:
        """Offer each function as a method, which NumPy calls on a plain array's elements."""
        if name in _UFUNCS and hasattr(np, name):
            return partial(_apply, getattr(np, name), self)
        raise AttributeError(f"an input or a weight has no attribute {name!r}")


class Symbol(_FunctionsAsMethods):
    """An array's element that is known only as an expression in the inputs and weights.

    It has no ``__array_ufunc__``, since the tensors of ``pennylane.numpy`` fail on such elements.
    """

    __add__, __radd__ = _operator(np.add), _operator(np.add, True)
    __sub__, __rsub__ = _operator(np.subtract), _operator(np.subtract, True)
    __mul__, __rmul__ = _operator(np.multiply), _operator(np.multiply, True)
    __truediv__, __rtruediv__ = _operator(np.divide), _operator(np.divide, True)
    __pow__, __rpow__ = _operator(np.power), _operator(np.power, True)
    __neg__, __abs__ = _operator(np.negative), _operator(np.absolute)
    __lt__, __le__ = _operator(np.less), _operator(np.less_equal)
    __gt__, __ge__ = _operator(np.greater), _operator(np.greater_equal)
    __eq__, __ne__ = _operator(np.equal), _operator(np.not_equal)

    def __init__(self, expression: ParameterExpression) -> None:
        self.expression = expression

    def __bool__(self) -> bool:
        raise TypeError("it branches on the value of an input or a weight")

    def __float__(self) -> float:
        raise TypeError("it converts an input or a weight to a plain number")

    def __hash__(self) -> int:
        return id(self)

    def __repr__(self) -> str:
        return str(self.expression)


class _Length(Symbol):
    """The Euclidean length of a vector of symbols."""


class Symbols(_FunctionsAsMethods, np.ndarray):
    """An array of symbols and numbers. One element is given as an array with no axes."""

    def __getitem__(self, key: Any) -> Any:
        return _wrapped(super().__getitem__(key))

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        if ufunc is np.multiply and isinstance(inputs[-1], qml.operation.Operator):
            return qml.s_prod(*inputs)
        options = {name: options[name] for name in options.keys() & {"axis", "keepdims", "out"}}
        (out,) = options.pop("out", (None,))
        is_extreme = ufunc in (np.maximum, np.minimum) and method == "reduce"
        if is_extreme and self.ndim == 1 and is_symbolic(self):
            extreme = _wrapped(_extreme_of_all(ufunc, self))
            return np.reshape(extreme, 1) if options.get("keepdims") else extreme
        if ufunc.signature is None:  # A matrix product needs only the symbols' own + and *.
            ufunc = np.frompyfunc(partial(_apply, ufunc), ufunc.nin, 1, identity=None)
        result = getattr(ufunc, method)(*(np.asarray(each, object) for each in inputs), **options)
        if out is not None and out.ndim:  # As with a float, += on one element makes a new value.
            out[...] = result
            return out
        return _wrapped(result)

    def __array_function__(self, function: Any, types: Any, args: Any, options: Any) -> Any:
        if function is np.where and len(args) == 3:
            chosen, first, second = (np.asarray(each, object).view(Symbols) for each in args)
            branch = np.frompyfunc(_branch, 2, 1)
            pairs = (chosen != 0, first), (chosen == 0, second)
            return np.add(*(_wrapped(branch(*map(np.asarray, pair))) for pair in pairs))
        if function is np.linalg.norm:
            return _norm(*args, **options)
        if function is np.allclose and _asks_for_unit_length(*args[:2]):
            return True
        return _wrapped(super().__array_function__(function, types, args, options))

    def astype(self, dtype: Any, *args: Any, **options: Any) -> Any:
        if np.dtype(dtype) == float:
            return self.copy()
        return super().astype(dtype, *args, **options)

    def unwrap(self) -> np.ndarray:
        """Return a plain array. The tensors of ``pennylane.numpy`` call this on their operands."""
        return np.asarray(self)


# qml.math chooses a library by the type of its argument.
for _kind in (Symbol, _Length, Symbols):
    autoray.register_backend(_kind, "numpy")


def symbols(parameters: Iterable[ParameterExpression]) -> Symbols:
    return np.array([Symbol(each) for each in parameters], dtype=object).view(Symbols)


def expression(value: Any) -> Any:
    """Return the Qiskit expression or the Python number in a scalar or an array of one element."""
    value = _element(value)
    return value.expression if isinstance(value, Symbol) else value + 0.0


def _element(value: Any) -> Any:
    while hasattr(value, "item"):
        value = value.item()
    return value


def is_symbolic(values: Iterable[Any]) -> bool:
    """Return True if any of an operator's parameters depends on an input or a weight."""
    arrays = (each for each in values if isinstance(each, Symbol | np.ndarray | list | tuple))
    return any(
        isinstance(one, Symbol | Symbols) for each in arrays for one in np.asarray(each).flat
    )


def _wrapped(result: Any) -> Any:
    if isinstance(result, Symbol) or (isinstance(result, np.ndarray) and result.dtype == object):
        return np.asarray(result).view(Symbols)
    return result


def _norm(x: Any, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Any:
    if ord is not None and ((np.ndim(x) > 1 and axis is None) or ord not in (1, 2)):
        raise TypeError(f"a gate's angle cannot hold a norm of order {ord}")
    if ord == 1:
        return np.sum(abs(x), axis, keepdims=keepdims)
    squares = np.asarray(np.sum(x**2, axis, keepdims=keepdims), object)
    return _wrapped(np.frompyfunc(lambda total: _Length(expression(total) ** 0.5), 1, 1)(squares))


def _asks_for_unit_length(lengths: Any, target: Any) -> bool:
    """Return True for the test by which AmplitudeEmbedding decides whether to normalise.

    The answer yes leaves the amplitudes as they are, and our own gate normalises them.
    """
    is_one = isinstance(target, float) and target == 1
    return is_one and all(isinstance(each, _Length) for each in np.asarray(lengths).flat)
