"""Array views that reject ``path[record.argmin()]`` when the two hold different steps.

A result uses them only in that case. Arithmetic on them returns plain arrays.
"""

from typing import Any

import numpy as np

from ..validation import Array


class SeriesIndex(int):
    """An index into a `Series`. It is an ordinary integer everywhere but in a `Path`."""


class _View(np.ndarray[Any, Any]):
    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        array = np.asarray(array)
        return array[()] if array.ndim == 0 else array

    def __repr__(self) -> str:
        return repr(np.asarray(self))


class Series(_View):
    """A record, or the losses, whose steps are not those of the path."""

    def argmin(self, *args: Any, **kwargs: Any) -> Any:
        return _tag_index(np.asarray(self).argmin(*args, **kwargs))

    def argmax(self, *args: Any, **kwargs: Any) -> Any:
        return _tag_index(np.asarray(self).argmax(*args, **kwargs))


class Path(_View):
    """A path that rejects an index found in a `Series`."""

    def __getitem__(self, index: Any) -> Any:
        if any(isinstance(x, SeriesIndex) for x in (index if type(index) is tuple else [index])):
            raise ValueError(
                "path holds other steps than the array that this index came from, so it would "
                "select the wrong weights. Look them up by step: "
                "result.get_weights(result.record_steps[index]) for a record, or "
                "result.get_weights(index) for losses."
            )
        return super().__getitem__(index)


def _tag_index(index: Array) -> Any:
    return SeriesIndex(index) if np.ndim(index) == 0 else index
