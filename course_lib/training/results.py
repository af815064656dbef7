"""What `run` and `sweep` return."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..validation import Array, as_count
from .alignment import Path, Series


@dataclass(frozen=True, eq=False, repr=False)
class Run:
    """The outcome of `run`.

    Attributes
    ----------
    w, loss
        The last weights, and their loss on all the data (inf if the run diverged).
    diverged
        Whether the run ended non-finite, or above 100 times the magnitude of its first loss. A run
        that starts near a minimum and levels off in its noise floor has not diverged.
    losses
        The loss at steps 0 to `steps`. With minibatches, each is that step's minibatch's.
    path, path_steps
        The weights, and the steps that they belong to. That is every step, unless the model is so
        large that the path is thinned: to `record_steps`, if there are records.
    records, record_steps
        What ``record=`` asked for, by name, and the steps it belongs to.

    Notes
    -----
    A run stops once its loss overflows. From there `losses` is inf, and the rest is NaN.

    If `path` and a record hold different steps, ``path[record.argmin()]`` raises ValueError. Use
    `get_weights`.
    """

    w: Array
    loss: float
    diverged: bool
    losses: Array
    path: Array
    path_steps: Array
    records: dict[str, Array]
    record_steps: Array

    def __post_init__(self) -> None:
        if not len(self.path_steps) or self.path is None:
            return
        guarded: dict[str, object] = {}
        if self.path_steps[-1] >= len(self.path_steps):
            guarded["losses"] = self.losses.view(Series)
        if self.records and not np.array_equal(self.path_steps, self.record_steps):
            guarded["records"] = {name: x.view(Series) for name, x in self.records.items()}
        if guarded:
            vars(self).update(guarded, path=self.path.view(Path))

    def get_weights(self, step: int) -> Array:
        """The weights at `step`. Raises ValueError if the path does not hold that step.

        >>> import course_lib as cl
        >>> record = {"validation": lambda w: abs(w[0] - 0.65)}
        >>> result = cl.run(cl.sgd, cl.problems.quadratic(), 9, lr=0.1, record=record, every=2)
        >>> result.get_weights(result.record_steps[result.records["validation"].argmin()])
        array([0.6561, 0.    ])
        """
        if self.path is None:
            raise ValueError("the sweep kept no paths. Give it paths=True.")
        step = as_count(step, "step", minimum=0)
        if not len(rows := np.flatnonzero(self.path_steps == step)):
            raise ValueError(
                f"the path does not hold step {step}: path_steps is "
                f"{np.array2string(self.path_steps, threshold=6)}. Record less often with every=, "
                f"or repeat the run with steps={step} and take its w."
            )
        return np.take(np.asarray(self.path), rows[0], axis=np.ndim(self.loss))

    def __repr__(self) -> str:
        outcome = "diverged" if self.diverged else f"loss={self.loss:.4g}"
        return f"Run(steps={len(self.losses) - 1}, {outcome})"


@dataclass(frozen=True, eq=False, repr=False)
class Sweep(Run):
    """The outcome of `sweep`: as `Run`, with the swept axes in front of each array.

    Attributes
    ----------
    axes
        Each axis's labels, in order, under the name that `run` uses ("seed", "start", "lr").
    values
        The values behind the labels. They differ only for an axis given as a dict.
    path
        None, unless the sweep was given ``paths=True``.
    """

    # A sweep has an array where a run has a scalar.
    loss: Array  # type: ignore[assignment]
    diverged: Array  # type: ignore[assignment]
    axes: dict[str, list[Any]]
    values: dict[str, list[Any]]

    @property
    def best(self) -> dict[str, Any] | None:
        """The axis values with the lowest loss, averaged over seeds, or None if all diverged."""
        return self.best_by(self.loss)

    def best_by(self, score: ArrayLike) -> dict[str, Any] | None:
        """As `best`, for another `score` with one value per run, such as a validation loss.

        Raises ValueError unless `score` has the shape of `loss`.
        """
        if np.shape(score) != np.shape(self.loss):
            raise ValueError(f"score has shape {np.shape(score)}, not {np.shape(self.loss)}")
        score = np.where(self.diverged | np.isnan(score), np.inf, score)
        if "seed" in self.axes:
            score = score.mean(axis=list(self.axes).index("seed"))
        if score.min() == np.inf:
            return None
        names = [name for name in self.axes if name != "seed"]
        index = np.unravel_index(score.argmin(), score.shape)
        return {name: self.values[name][i] for name, i in zip(names, index)}

    def at(self, **settings: Any) -> "Sweep":
        """Return the runs at a label or a value of some axes, as in ``result.at(**result.best)``.

        Raises ValueError for an axis or a value that was not swept.
        """
        chosen = {name: self._find_index(name, requested) for name, requested in settings.items()}
        index = tuple(chosen.get(name, slice(None)) for name in self.axes)
        return replace(
            self,
            w=self.w[index],
            loss=self.loss[index],
            diverged=self.diverged[index],
            losses=self.losses[index],
            path=self.path if self.path is None else self.path[index],
            records={name: record[index] for name, record in self.records.items()},
            axes={name: axis for name, axis in self.axes.items() if name not in chosen},
            values={name: axis for name, axis in self.values.items() if name not in chosen},
        )

    def _find_index(self, name: str, requested: Any) -> int:
        if name not in self.axes:
            raise ValueError(f"{name!r} was not swept; the axes are {list(self.axes)}")
        for axis in self.axes[name], self.values[name]:
            for i, value in enumerate(axis):
                # geomspace gives 0.09999999999999999 where a reader types 0.1.
                both_floats = isinstance(value, float) and isinstance(requested, int | float)
                close = both_floats and abs(value - requested) <= 1e-12 * abs(value)
                if close or np.array_equal(value, requested):
                    return i
        raise ValueError(f"{name}={requested!r} was not swept; the axis has {self.axes[name]}")

    def __repr__(self) -> str:
        axes = "".join(f"{name}: {len(axis)}, " for name, axis in self.axes.items())
        return f"Sweep({axes}steps={self.losses.shape[-1] - 1}, {np.sum(self.diverged)} diverged)"
