"""Converting and validating arguments, with errors that name the parameter."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

Array = np.ndarray[Any, Any]
#: A hyperparameter or a state: one number, or an array of them.
Value = float | Array
#: The messages of `math` for an argument outside a function's domain, before and since Python 3.14.
_DOMAIN_ERRORS = (
    "math domain error",
    "expected a positive input",
    "expected a nonnegative input",
    "expected a finite input",
)
#: The square of a value of this magnitude is close to overflowing float32.
NEAR_OVERFLOW_MAGNITUDE = 1e18
#: Entries of an object array that NumPy would convert to a float with a different meaning.
_LOSSY_TYPES = (type(None), complex, np.complexfloating, np.datetime64, np.timedelta64)


def as_floats(
    values: object, name: str, copy: bool | None = True, dtype: DTypeLike | None = None
) -> Array:
    """A floating-point array. Without `dtype`, float32 stays so and all else becomes float64.

    It is a new array, unless `copy` is None and `values` needs no conversion. Raises ValueError
    for complex numbers, masked entries, None, dates and durations, which have no float value.
    """
    if dtype is None:
        dtype = np.float32 if getattr(values, "dtype", None) == np.float32 else np.float64
    if isinstance(values, float) or (type(values) is np.ndarray and values.dtype.kind == "f"):
        return np.array(values, dtype, copy=copy)
    check_unmasked(values, name)
    try:
        array = np.asarray(values)
        if not (found := _describe_lossy_entry(array)):
            return np.array(array, dtype, copy=copy)
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"{name} must be an array of numbers ({error})") from None
    raise ValueError(f"{name} must be an array of real numbers, but it contains {found}")


def _describe_lossy_entry(array: Array) -> str | None:
    if array.dtype.kind == "O":
        return next((repr(x) for x in array.flat if isinstance(x, _LOSSY_TYPES)), None)
    return f"{array.dtype} values" if array.dtype.kind in "cmMV" else None


def check_unmasked(values: object, name: str) -> None:
    """Raise ValueError if `values` has masked entries, whose mask `np.asarray` would drop."""
    if isinstance(values, list | tuple):
        for item in values:
            if not isinstance(item, float | int):
                check_unmasked(item, name)
    elif isinstance(values, np.ndarray) and hasattr(values, "mask") and np.ma.is_masked(values):
        raise ValueError(f"{name} has masked entries. Fill them or remove them first.")


def as_finite(values: object, name: str, copy: bool | None = True) -> Array:
    """As `as_floats`, but an empty array, NaN or infinity raises ValueError."""
    array = as_floats(values, name, copy)
    if array.size == 0:
        raise ValueError(f"{name} is empty")
    if not np.isfinite(array).all():
        indices = np.argwhere(~np.isfinite(np.atleast_1d(array)))
        raise ValueError(
            f"{name} has {len(indices)} NaN or infinite value(s), "
            f"the first at {indices[0].tolist()}"
        )
    return array


def as_count(value: Any, name: str, minimum: int = 1) -> int:
    """Return `value` as an int >= `minimum`, or raise ValueError. 1e3 is valid."""
    is_number = isinstance(value, int | float | np.integer | np.floating)
    if not (is_number and value >= minimum and value % 1 == 0):
        raise ValueError(f"{name} must be a whole number of at least {minimum}, not {value!r}")
    return int(value)


def as_number(loss: Any) -> Any:
    """The single number that a loss function must return."""
    if isinstance(loss, float):
        return float(loss)
    if loss is None or np.asarray(loss).size != 1:
        found = "None" if loss is None else f"an array of shape {np.shape(loss)}"
        raise ValueError(f"the loss must return one number, but it returned {found}")
    check_unmasked(loss, "the loss")
    return np.asarray(loss).item()


def as_real_number(loss: object) -> float:
    """As `as_number`, but a complex or non-numeric loss raises ValueError."""
    return float(loss if isinstance(loss, float) else as_floats(as_number(loss), "the loss"))


def as_gradient(w: Array, g: object, copy: bool | None = True) -> Array:
    """`g` with the type of `w`, whose shape it must have."""
    if copy and type(g) is np.ndarray and g.dtype is w.dtype and g.shape == w.shape:
        return g.copy("K")
    if g is None:
        raise ValueError("the gradient is None. Is a return statement missing?")
    g = as_floats(g, "the gradient", copy, w.dtype)
    if g.shape != w.shape:
        raise ValueError(f"the gradient has shape {g.shape}, but w has shape {w.shape}")
    return g


def is_numerical_error(error: Exception) -> bool:
    """Whether Python raised `error` where NumPy's arithmetic would have given inf or NaN."""
    out_of_domain = isinstance(error, ValueError) and str(error).startswith(_DOMAIN_ERRORS)
    return isinstance(error, ArithmeticError | np.linalg.LinAlgError) or out_of_domain


def is_near_overflow(values: ArrayLike) -> bool:
    """Whether any entry of `values` is NaN or at least NEAR_OVERFLOW_MAGNITUDE in magnitude."""
    return not np.all(np.abs(values) < NEAR_OVERFLOW_MAGNITUDE)


def evaluate_or_nan(function: Callable[[Array], Any], w: Array) -> Any:
    """``function(copy of w)``, or NaN if its value overflows or `w` is near overflow.

    Any other exception, such as a ZeroDivisionError at an ordinary `w`, propagates with a note.
    """
    try:
        return function(w.copy("K"))
    except Exception as error:
        if isinstance(error, OverflowError) or (is_numerical_error(error) and is_near_overflow(w)):
            return np.nan
        error.add_note(f"Raised at w = {np.array2string(w, threshold=8)}.")
        raise


def reorder_columns(X: Any, columns: Any) -> Any:
    """A DataFrame `X` with the `columns` of another in their order. Other types are unchanged."""
    if columns is None or not hasattr(X, "columns") or list(X.columns) == list(columns):
        return X
    if set(X.columns) != set(columns):
        raise ValueError(f"X has the columns {list(X.columns)}, not {list(columns)}")
    return X[list(columns)]


def check_nonnegative(name: str, value: Value) -> None:
    """Raise ValueError unless `value` is finite and not negative."""
    _check_below(name, value, np.inf, "finite and not negative")


def check_beta(name: str, value: Value) -> None:
    """Raise ValueError unless 0 <= `value` < 1."""
    _check_below(name, value, 1, "at least 0 and below 1")


def _check_below(name: str, value: Value, limit: float, expected: str) -> None:
    if type(value) is float and 0 <= value < limit:
        return
    check_unmasked(value, name)
    values = np.asarray(value)
    if values.dtype.kind not in "iuf":
        raise TypeError(f"{name} must be a number, not {value!r}")
    is_valid = (values >= 0) & (values < limit)
    if np.count_nonzero(is_valid) < values.size:
        raise ValueError(f"{name} must be {expected}, but it is {values[~is_valid][0]}")
