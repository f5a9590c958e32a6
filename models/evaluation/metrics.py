"""Figures from gold labels and predictions. The empty label is no prediction, and counts as wrong.

All figures come from three counts for each label, so that a thousand resamples take no time.
"""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

from ..errors import LahjatError
from ..inputs.labels import Level, canonical
from .levels import Scale

Figures = dict[str, Any]

_RESAMPLES = 1000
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
    gold, guesses = list(map(canonical, gold)), [canonical(label or "") for label in predicted]
    scale = Scale.common(set(gold), set(guesses), level)
    return {"level": scale.level, **Outcomes(scale.lift(gold), scale.lift(guesses)).figures()}


class Outcomes:
    """Gold labels against predictions of the same level."""

    def __init__(
        self, gold: Sequence[str], predicted: Sequence[str], groups: Sequence[str] | None = None
    ) -> None:
        """`groups` says which items stand or fall together in a resample: the tweets of one user."""
        self._pairs = Counter(zip(gold, predicted, strict=True))
        number = {label: at for at, label in enumerate(sorted({"", *gold, *predicted}))}
        # A resample draws units, each with one or more cells. Without groups, equal items are copies of one.
        cells = Counter(zip(groups or [""] * len(gold), gold, predicted, strict=True))
        counts = np.array(list(cells.values()))
        if groups:
            units = np.unique([group for group, _, _ in cells], return_inverse=True)[1]
            sizes, self._copies = counts, np.ones(units.max() + 1, np.int64)
        else:
            units, sizes, self._copies = np.arange(len(cells)), np.ones_like(counts), counts
        golds, guesses = np.array([(number[g], number[p]) for _, g, p in cells]).T
        counted = (golds, sizes * (golds == guesses)), (golds, sizes), (guesses, sizes)
        shape = len(number), len(self._copies)
        self._by_unit = [csr_matrix((by, (labels, units)), shape)[1:] for labels, by in counted]

    def figures(self) -> Figures:
        counts = self._counts(self._copies)
        own, madar = _figures(counts, counts[1] > 0), _figures(counts, counts.sum(axis=0) > 0)
        return {"count": self._pairs.total(), **_rounded(own), "madar": _rounded(madar)}

    def intervals(self, seed: int = 0) -> dict[str, list[float]]:
        """95% percentile bootstrap intervals."""
        random, total = np.random.default_rng(seed), self._copies.sum()
        resamples = (self._counts(random.multinomial(total, self._copies / total)) for _ in range(_RESAMPLES))
        drawn = [(f["accuracy"], f["macro_f1"]) for f in (_figures(c, c[1] > 0) for c in resamples)]
        accuracy, macro_f1 = np.percentile(drawn, [2.5, 97.5], axis=0).round(2).T.tolist()
        return {"accuracy": accuracy, "macro_f1": macro_f1}

    def confusion(self) -> dict[str, dict[str, int]]:
        """For each gold label, how often each label was predicted."""
        table: dict[str, dict[str, int]] = {}
        for (gold, predicted), count in sorted(self._pairs.items()):
            table.setdefault(gold, {})[predicted] = count
        return table

    def _counts(self, copies: NDArray) -> NDArray:
        """For each label but the empty one: right answers, gold labels and predictions."""
        return np.array([counts @ copies for counts in self._by_unit])


def _figures(counts: NDArray, averaged: NDArray) -> dict[str, float]:
    right, gold, predicted = counts[:, averaged]
    totals = {"precision": predicted, "recall": gold, "macro_f1": (gold + predicted) / 2}
    macro = {name: float(100 * np.mean(right / np.maximum(total, 0.5))) for name, total in totals.items()}
    return {"accuracy": float(100 * right.sum() / gold.sum()), **macro}


def _rounded(figures: dict[str, float]) -> dict[str, float]:
    return {name: round(value, 2) for name, value in figures.items()}


def calibration(confidences: NDArray, right: NDArray) -> Figures:
    """Confidence against accuracy in ten equal bins, and their mean gap: the expected calibration error."""
    places = np.minimum((confidences * _BINS).astype(np.int64), _BINS - 1)
    bins = [
        (int(held.sum()), float(confidences[held].mean()), float(right[held].mean()))
        for held in (places == place for place in np.unique(places))
    ]
    gaps = sum(count * abs(confidence - accuracy) for count, confidence, accuracy in bins)
    return {
        "calibration_error": round(gaps / len(right), 4) if bins else None,
        "calibration": [{"count": n, "confidence": round(c, 4), "right": round(a, 4)} for n, c, a in bins],
    }
