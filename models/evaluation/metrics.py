"""Figures from gold labels and predictions. The empty label is no prediction, and counts as wrong.

All figures come from three counts for each label, so that a thousand resamples are one product of matrices.
"""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import LahjatError
from ..inputs.labels import Level, canonical
from .coded import Coded
from .levels import Scale

Figures = dict[str, Any]

_RESAMPLES = 1000
_MOST_LOTS = 2000  # More users or tweets than this are dealt at random into so many lots, which are drawn.
_RESAMPLED = "accuracy", "macro_f1"
_BINS = 10


def score_labels(gold: Sequence[str], predicted: Sequence[str | None], level: Level | None = None) -> Figures:
    """Accuracy, precision, recall and macro-F1 in percent, at the level that both sides reach.

    The macro averages are over the gold labels. Those under `madar` also count labels that were only
    predicted, as MADAR's scorer does.
    """
    if len(gold) != len(predicted) or not len(gold) or not all(gold):
        raise LahjatError(
            f"There are {sum(map(bool, gold))} gold labels for {len(predicted)} predictions. Pair them up."
        )
    golds, guesses = canonical_column(gold), canonical_column([label or "" for label in predicted])
    scale = Scale.common(golds.names, guesses.names, level)
    return {
        "level": scale.level,
        **Outcomes(golds.renamed(scale.lift), guesses.renamed(scale.lift)).figures(),
    }


def canonical_column(labels: Sequence[str]) -> Coded:
    return Coded.of(labels).renamed(lambda names: list(map(canonical, names)))


class Outcomes:
    """Gold labels against predictions of the same level."""

    def __init__(self, gold: Coded, predicted: Coded, groups: NDArray[np.integer] | None = None) -> None:
        """`groups` numbers, from 0, the items that stand or fall together in a resample: a user's tweets."""
        self._names, self._groups = sorted({"", *gold.names, *predicted.names}), groups
        self._gold, self._predicted = gold.among(self._names), predicted.among(self._names)

    def figures(self) -> Figures:
        (counts,) = self._counts(np.zeros_like(self._gold), 1)
        averaged = counts.sum(axis=0) > 0
        by_label = {name: values.round(2).tolist() for name, values in _by_label(counts).items()}
        return {
            "count": len(self._gold),
            **_rounded(_figures(counts, counts[1] > 0)),
            "madar": _rounded(_figures(counts, averaged)),
            "labels": {
                self._names[at + 1]: {"count": int(counts[1, at])} | {n: by_label[n][at] for n in by_label}
                for at in np.flatnonzero(averaged)
            },
        }

    def intervals(self) -> dict[str, list[float]]:
        """95% percentile bootstrap intervals."""
        return {name: _interval(self._resamples[name]) for name in _RESAMPLED}

    def against(self, other: Outcomes) -> Figures:
        """How far this is ahead of other predictions for the same items, by a paired bootstrap."""
        own, others, found = self.figures(), other.figures(), {}
        for name in _RESAMPLED:
            ahead = self._resamples[name] - other._resamples[name]
            rarer = int(min((ahead <= 0).sum(), (ahead >= 0).sum()))
            found[name] = {
                "difference": round(own[name] - others[name], 2),
                "interval": _interval(ahead),
                "p": round(min(2 * (rarer + 1) / (_RESAMPLES + 1), 1.0), 3),
            }
        return found

    def confusion(self) -> dict[str, dict[str, int]]:
        """For each gold label, how often each label was predicted."""
        table: dict[str, dict[str, int]] = {}
        cells, counts = np.unique(self._gold * len(self._names) + self._predicted, return_counts=True)
        for cell, count in zip(cells.tolist(), counts.tolist(), strict=True):
            gold, predicted = divmod(cell, len(self._names))
            table.setdefault(self._names[gold], {})[self._names[predicted]] = count
        return table

    @cached_property
    def _resamples(self) -> dict[str, NDArray]:
        """The same items always get the same draws, which is what pairs two models' resamples."""
        groups = np.arange(len(self._gold)) if self._groups is None else self._groups
        lots = min(units := int(groups.max()) + 1, _MOST_LOTS)
        counts = self._counts((np.random.default_rng(0).permutation(units) % lots)[groups], lots)
        drawn = np.tensordot(_draws(lots), counts, 1)
        return _figures(drawn, drawn[:, 1] > 0)

    def _counts(self, lots: NDArray, count: int) -> NDArray[np.int64]:
        """[lot, 3, label] For each label but the empty one: right answers, gold labels and predictions."""
        width = len(self._names)
        gold, predicted = lots * width + self._gold, lots * width + self._predicted
        counted = (
            np.bincount(c, minlength=count * width) for c in (gold[gold == predicted], gold, predicted)
        )
        return np.stack([cells.reshape(count, width)[:, 1:] for cells in counted], axis=1)


@lru_cache(maxsize=2)
def _draws(lots: int) -> NDArray[np.float64]:
    """[resample, lot] How often each lot is drawn."""
    drawn = np.random.default_rng(1).integers(lots, size=(_RESAMPLES, lots))
    return np.array([np.bincount(row, minlength=lots) for row in drawn], np.float64)


def _by_label(counts: NDArray) -> dict[str, NDArray]:
    right, gold, predicted = np.moveaxis(counts, -2, 0)
    totals = {"precision": predicted, "recall": gold, "f1": (gold + predicted) / 2}
    return {name: 100 * right / np.maximum(total, 0.5) for name, total in totals.items()}


def _figures(counts: NDArray, averaged: NDArray) -> dict[str, NDArray]:
    precision, recall, f1 = (np.mean(values, -1, where=averaged) for values in _by_label(counts).values())
    right, gold, _ = np.moveaxis(counts.sum(axis=-1), -1, 0)
    return {"accuracy": 100 * right / gold, "precision": precision, "recall": recall, "macro_f1": f1}


def _rounded(figures: dict[str, NDArray]) -> dict[str, float]:
    return {name: round(float(value), 2) for name, value in figures.items()}


def _interval(drawn: NDArray) -> list[float]:
    return np.percentile(drawn, [2.5, 97.5]).round(2).tolist()


def percent(part: float | np.integer, whole: float) -> float | None:
    return round(float(100 * part / whole), 2) if whole else None


def calibration(confidences: NDArray, right: NDArray) -> Figures:
    """Confidence against accuracy in ten equal bins, and their mean gap: the expected calibration error."""
    places = np.minimum((confidences * _BINS).astype(np.int64), _BINS - 1)
    counts, stated, found = (np.bincount(places, weights) for weights in (None, confidences, right))
    return {
        "calibration_error": round(float(np.abs(stated - found).sum() / len(right)), 4)
        if len(right)
        else None,
        "calibration": [
            {"count": count, "confidence": round(confidence / count, 4), "right": round(rights / count, 4)}
            for count, confidence, rights in zip(
                counts.tolist(), stated.tolist(), found.tolist(), strict=True
            )
            if count
        ],
    }
