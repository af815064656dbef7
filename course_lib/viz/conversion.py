"""Validating the arguments of figures and explorers, and converting them to arrays and labels."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias, TypeGuard, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from ..problems import Problem
from ..training import Run, Sweep
from ..validation import Array, as_floats

T = TypeVar("T")
#: ``{label: item}``, a list of runs, or a single item.
Labelled: TypeAlias = Mapping[Any, T] | Sequence[T] | T
#: The values y, with one row per seed if there are several seeds, or a tuple ``(x, y)``.
Curve = ArrayLike | tuple[ArrayLike, ArrayLike]
#: A DataFrame or a Series. They are recognised by their attributes, since pandas is optional.
PandasObject = Any
#: The label of a single item. Legends omit labels that start with an underscore.
UNLABELLED = "_only"


def is_data_frame(value: object) -> TypeGuard[PandasObject]:
    return hasattr(value, "iloc") and getattr(value, "ndim", None) == 2


def is_series(value: object) -> TypeGuard[PandasObject]:
    return hasattr(value, "iloc") and getattr(value, "ndim", None) == 1


def format_axis_label(name: str) -> str:
    symbols = {"lr": "learning rate η", "beta": "β", "beta1": "β₁", "beta2": "β₂", "eps": "ε"}
    return symbols.get(name, name.replace("_", " "))


def format_diverged_label(label: object) -> str:
    return "diverged" if label == UNLABELLED else f"{label} (diverged)"


def label_items(items: object) -> Mapping[Any, Any]:
    """`items` as a dict by label. Runs in a list are numbered; a single item is UNLABELLED."""
    if isinstance(items, Mapping):
        return items
    if isinstance(items, list | tuple) and items and all(isinstance(x, Run) for x in items):
        return {f"run {i}": run for i, run in enumerate(items)}
    return {UNLABELLED: items}


def label_curves(curves: object, name: str) -> Mapping[Any, Any]:
    """As `label_items`, but a DataFrame gives one curve per column, and a Series has its name."""
    if is_data_frame(curves):
        if not curves.columns.is_unique:
            raise ValueError(f"{name} has duplicate column names: {list(curves.columns)}")
        curves = {str(label): column for label, column in curves.items()}
    elif is_series(curves) and curves.name is not None:
        curves = {str(curves.name): curves}
    if not (curves := label_items(curves)):
        raise ValueError(f"{name} must not be empty")
    return curves


def read_floats(values: object, name: str) -> Array:
    """A float64 array, with NaN, which is drawn as a gap, for each masked or missing value."""
    if isinstance(values, np.ma.MaskedArray):
        return np.where(np.ma.getmaskarray(values), np.nan, read_floats(values.data, name))
    if is_series(values) or is_data_frame(values):
        values = values.astype(object).where(values.notna(), np.nan).to_numpy()
    elif isinstance(values, list | tuple):
        values = [
            np.nan if x is None else x if np.isscalar(x) else read_floats(x, name) for x in values
        ]
    return as_floats(values, name, dtype=float)


def read_curve(entry: object, x: object, name: str) -> tuple[Array, Array]:
    """The x values, and y with one row per seed, from ``y`` or a tuple ``(x, y)``.

    Without an `x`, a Series is drawn against its index, and anything else against 0, 1, 2, ...
    """
    if isinstance(entry, tuple) and len(entry) == 2 and np.ndim(entry[0]) == 1:
        x, entry = entry
    if isinstance(entry, Run):
        raise TypeError(f"{name} is a {type(entry).__name__}. Pass its losses, or use loss_curves.")
    if is_data_frame(entry) or isinstance(entry, Mapping):
        raise TypeError(
            f"{name} is a {type(entry).__name__}, not one curve. Pass one of its columns, a tuple "
            "(x, y), or an array with one row per seed."
        )
    if is_series(entry) and is_series(x) and not x.index.equals(entry.index):
        raise ValueError(f"x and {name} have different indexes. Align them, or pass x.to_numpy().")
    if x is None and is_series(entry):
        x = entry.index
    y = read_floats(entry, name)
    if y.ndim == 2 and y.shape[1] == 1 and (x is None or np.asarray(x).size == len(y)):
        y = y[:, 0]  # A column vector is one curve, and not one point with many seeds.
    if y.ndim not in (1, 2) or y.size == 0:
        raise ValueError(
            f"{name} must be a sequence of numbers, or one row of them per seed; got shape "
            f"{y.shape}. For one value per key, pass the tuple (keys, values)."
        )
    if x is None and y.ndim == 2 and len(y) > y.shape[1] == 2:
        raise ValueError(
            f"{name} has shape {y.shape}, which could be points or seeds. Pass a tuple (x, y)."
        )
    y = np.atleast_2d(y)
    xs = np.arange(y.shape[1]) if x is None else _read_x(x)
    if xs.shape != y.shape[1:]:
        raise ValueError(f"x has shape {xs.shape}, but {name} has {y.shape[1]} values per curve")
    return xs, y


def _read_x(x: Any) -> Array:
    """Integers, dates and strings keep their type, for which matplotlib has suitable ticks."""
    if str(getattr(x, "dtype", "")).startswith("period"):
        x = x.array.to_timestamp()
    values = np.asarray(x)
    if values.ndim == 2 and values.shape[1] == 1:
        return _read_x(np.ma.asarray(x)[:, 0])
    is_text_or_date = all(isinstance(v, str) or hasattr(v, "year") for v in values.flat)
    if np.ma.is_masked(x) or not (values.dtype.kind in "iuM" or is_text_or_date):
        return read_floats(x, "x")
    return values


def read_points(points: object, name: str) -> Array:
    """Rows of (x, y), from a run's path, one point, or a table of points."""
    if isinstance(points, Run):
        if points.path is None:
            raise ValueError(f"{name} is a sweep without paths. Pass paths=True to sweep.")
        points = points.path
    rows = np.atleast_2d(read_floats(points, name))
    if rows.shape[1:] != (2,):
        raise ValueError(f"{name} must contain points of two coordinates; got shape {rows.shape}")
    return rows


def check_problem(problem: object) -> None:
    if not isinstance(problem, Problem):
        raise TypeError(
            f"problem must be a Problem, not a {type(problem).__name__}. "
            "Wrap a loss function as cl.Problem(loss)."
        )


def check_sweep(sweep: object, name: str) -> None:
    if not isinstance(sweep, Sweep):
        raise TypeError(
            f"{name} must be a result of cl.sweep, not a {type(sweep).__name__}. "
            "To draw plain values, use viz.lines or matplotlib."
        )
