"""Rows of numbers into a table's tensors, and back, to continue from a base model."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..base import Recipe, Tensors
from .features import Features
from .layout import FORMULA, SECTIONS

Floats = NDArray[np.float32]


class Rows(NamedTuple):
    """In a whole table, both have a column for each label, and the two heads."""

    terms: Floats
    grams: Floats

    @classmethod
    def of(cls, features: Features, slopes: Floats) -> Rows:
        return cls(features.terms @ slopes, slopes[: len(features.gram_keys)])


def pack(features: Features, rows: Rows, most: int) -> Tensors:
    """The listed words and the rows that serving will use most, in that order, at a byte for each weight."""
    words, terms = len(features.word_keys), len(features.uses)
    numbers, roles = np.vstack(rows), np.append(features.roles, np.zeros(len(rows.grams), np.int8))
    roles[words:] = roles[roles < FORMULA] = 0
    # An n-gram serves only words without a row, which are like those that were seen once.
    once = (features.counts.getnnz(axis=0) == 1).astype(np.float32)
    by_grams = features.terms[:, : len(rows.grams)] > 0
    uses = np.append(features.uses, by_grams.T @ (0.02 + 0.3 * once))
    scales = (np.abs(numbers).max(axis=1) / 127).astype(np.float16)
    worth = np.where(
        roles, np.inf, (uses + 0.1 * np.append(features.counts.getnnz(axis=0), 0 * uses[terms:])) * scales
    )
    kept = np.argsort(-worth, kind="stable")[: min(most + np.count_nonzero(roles), np.count_nonzero(worth))]
    kept = kept[np.lexsort((-uses[kept], np.searchsorted([words, terms], kept, "right")))]
    keys = np.concatenate([features.word_keys, features.pair_keys, features.gram_keys])[kept]
    whole = np.rint(numbers[kept] / np.maximum(scales[kept, None], 1e-9, dtype=np.float32)).clip(-127, 127)
    return {
        **dict(zip(SECTIONS, np.split(keys, np.less.outer(kept, [words, terms]).sum(axis=0)), strict=True)),
        "rows": np.column_stack([whole, roles[kept]]).astype(np.int8),
        "scales": scales[kept],
    }


def rows_from(base: Recipe, features: Features, labels: Sequence[str]) -> tuple[Rows, Floats]:
    """What the base makes of these features' terms and n-grams, and its intercepts."""
    table = _widened(base, labels)
    numbers = table["rows"][:, :-1] * table["scales"][:, None].astype(np.float32)
    parts, found = [], []
    for name, keys in zip(
        SECTIONS, (features.word_keys, features.pair_keys, features.gram_keys), strict=True
    ):
        _, here, there = np.intersect1d(keys, table[name], return_indices=True)
        parts.append(np.zeros((len(keys), numbers.shape[1]), np.float32))
        parts[-1][here] = numbers[there]
        numbers = numbers[len(table[name]) :]
        found.append(here)
    words, pairs, grams = parts
    unknown = np.setdiff1d(np.arange(len(words)), found[0])
    words[unknown] = features.terms[unknown][:, : len(grams)] @ grams
    return Rows(np.vstack([words, pairs]), grams), table["intercepts"]


def with_rest_of(base: Recipe, table: Tensors, labels: Sequence[str]) -> Tensors:
    """The table, and the base's rows for all keys that it lacks."""
    old = _widened(base, labels)
    keys = np.concatenate([source[name] for source in (table, old) for name in SECTIONS])
    sections = np.repeat([0, 1, 2] * 2, [len(source[name]) for source in (table, old) for name in SECTIONS])
    kept = np.sort(np.unique(sections << 32 | keys, return_index=True)[1])
    kept = kept[np.argsort(sections[kept], kind="stable")]
    return {
        **{name: keys[kept[sections[kept] == number]] for number, name in enumerate(SECTIONS)},
        **{name: np.concatenate([table[name], old[name]])[kept] for name in ("rows", "scales")},
    }


def _widened(base: Recipe, labels: Sequence[str]) -> Tensors:
    """The base's tensors, with zeros for the labels that it lacks."""
    gaps = np.searchsorted(base.card.labels, sorted({*labels} - {*base.card.labels})).astype(np.int64)
    return base.tensors | {
        name: np.insert(base.tensors[name], gaps, 0, axis=-1) for name in ("rows", "intercepts")
    }
