"""The two columns that decide whether a tweet votes: Arabic against other languages, dialect against MSA."""

from collections.abc import Sequence
from string import ascii_lowercase
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import diags
from sklearn.linear_model import SGDClassifier

from ...text.alphabet import ARABIC as ARABIC_LETTERS
from ...text.alphabet import OTHER_LETTER
from ...text.words import normalise
from .features import Features
from .layout import ARABIC, CLOSED, FORMULA, LATIN, OPEN

Mask = NDArray[np.bool_]

_MOST_EXAMPLES = 130_000  # Of each side.
_STEPS = 1_200_000
_DISGUISED = 15_000
_COMMON, _FOREIGN_SHARE = 8, 0.85
_FEW = 500  # A label with fewer texts is drawn less often than the others.
_VOWELS = "aeiou"
_CONSONANTS = "".join(letter for letter in ascii_lowercase if letter not in _VOWELS)


class Head(NamedTuple):
    slopes: NDArray[np.float32]  # [feature]
    bias: float

    @classmethod
    def constant(cls, features: Features, bias: float) -> Head:
        return cls(np.zeros(features.terms.shape[1], np.float32), bias)


def unknown_languages(foreign: Sequence[str]) -> list[str]:
    """Foreign texts with letters swapped. They teach the gate that what it has never seen is not Arabic."""
    random, made = np.random.default_rng(0), []
    for text in normalise([foreign[row] for row in random.permutation(len(foreign))[: 4 * _DISGUISED]], 2):
        if text.isascii():
            swapped = "".join([*random.permutation(list(_VOWELS)), *random.permutation(list(_CONSONANTS))])
            made.append(text.translate(str.maketrans(_VOWELS + _CONSONANTS, swapped)))
        elif random.random() < 0.15:
            made.append(
                text.translate(dict.fromkeys(map(ord, random.choice(list(ARABIC_LETTERS), 8)), OTHER_LETTER))
            )
    return made


def language_gates(
    features: Features, arabic: Mask, foreign: Mask, labels: NDArray[np.int64]
) -> tuple[Head, Head]:
    """One for each script, to which all `labels` matter alike.

    Arabic corpora hold foreign tweets too. The plain ones change sides, and a second fit leaves out more.
    """
    in_arabic, in_latin, gates = features.words(ARABIC), features.words(LATIN), []
    for script, roles, unlearnt in (
        (in_arabic > in_latin, (ARABIC, FORMULA), OPEN),
        (in_latin > np.maximum(1, 4 * in_arabic), (LATIN,), CLOSED),
    ):
        yes, no, gate = arabic & script, foreign & script, Head.constant(features, unlearnt)
        if yes.any() and no.any():
            strays = yes & _mostly_foreign(features, roles, yes, no)
            yes, no = yes & ~strays, no | strays
        for _ in range(2):
            if yes.any() and no.any():
                sizes = np.bincount(labels[yes], minlength=labels.max() + 1)
                gate, odds = _fit(features, roles, yes, no, chances=1 / (sizes[labels] + _FEW))
                yes &= odds > -1
        gates.append(gate)
    return gates[0], gates[1]


def _mostly_foreign(features: Features, roles: Sequence[int], yes: Mask, no: Mask) -> Mask:
    """Texts whose common words nearly all are at least half as common among `no` as among `yes`."""
    words = np.flatnonzero(np.isin(features.roles[: len(features.word_keys)], roles))
    counts = features.counts[:, words[features.counts.getnnz(axis=0)[words] >= _COMMON]]
    here, there = (counts[side].getnnz(axis=0) / side.sum() for side in (yes, no))
    return counts @ (there > here / 2) > _FOREIGN_SHARE * np.maximum(counts @ np.ones(len(here)), 4)


def dialect_head(features: Features, labelled: Mask, standard: Mask, prayers: Mask) -> Head:
    """Half of all tweets with a place's label are standard too, so each fit sorts them for the next."""
    enough, head = features.words(ARABIC) > 1, Head.constant(features, OPEN)
    yes, no = labelled & ~prayers, standard | prayers
    for _ in range(3):
        if standard.any() and (yes & enough).any() and (no & enough).any():
            head, odds = _fit(features, (ARABIC, FORMULA), yes & enough, no & enough)
            yes, no = (
                labelled & ~prayers & (odds > 0.5),
                (standard | prayers) & (odds < 3) | labelled & (odds < -2.5),
            )
    return head


def _fit(
    features: Features, roles: Sequence[int], yes: Mask, no: Mask, chances: NDArray | None = None
) -> tuple[Head, NDArray[np.float32]]:
    """A logistic regression with both sides weighed alike, and its log-odds for every text.

    Given `chances`, the `yes` texts are drawn by them.
    """
    random, texts = np.random.default_rng(0), features.texts(slice(None), *roles)
    sides = [random.permutation(np.flatnonzero(side))[:_MOST_EXAMPLES] for side in (yes, no)]
    if chances is not None:
        sides[0] = random.choice(np.flatnonzero(yes), len(sides[0]), p=chances[yes] / chances[yes].sum())
    rows = np.concatenate(sides)
    rarity = features.rarity(texts[rows], np.ones(len(rows), np.float32))
    learner = SGDClassifier(
        "log_loss",
        alpha=0.1 / len(rows),
        learning_rate="constant",
        eta0=0.5,
        max_iter=min(_STEPS // len(rows), 20),
        tol=None,
        average=len(rows),
        class_weight="balanced",
        random_state=0,
    ).fit(texts[rows] @ (features.terms @ diags(rarity)), yes[rows])
    head = Head((learner.coef_[0] * rarity).astype(np.float32), float(learner.intercept_[0]))
    return head, texts @ (features.terms @ head.slopes) + head.bias
