"""A tweet's scores as users read them: a label, its confidence, and the words that decided."""

from functools import cache
from typing import TYPE_CHECKING, NamedTuple, NotRequired, TypedDict

import numpy as np
from numpy.typing import NDArray

from .places import place_of
from .scores import Category, Scores
from .softmax import GROUP, NOTHING, best_of, softmax
from .text.words import split_words
from .tweets import Tweets

if TYPE_CHECKING:
    from .model import Model

MIN_CONFIDENCE = 0.8
_PASSAGE = 200  # Words that are explained together.
_DIALECT, _STANDARD, _NO_ARABIC = map(int, (Category.DIALECT, Category.STANDARD, Category.NO_ARABIC))
_REASONS = {
    Category.TOO_LITTLE: "too_little",
    Category.OTHER_LANGUAGE: "other_language",
    Category.NO_ARABIC: "no_arabic",
}


class Pull(TypedDict):
    """A word as written, `text[start:end]`, and how much it raises the label's log-odds."""

    word: str
    start: int
    end: int
    pull: float


class Prediction(TypedDict):
    """`confidence` describes `label` or, for dialect without one, `leading`."""

    id: NotRequired[str]
    label: str | None  # The finest place that is sure, or MSA.
    leading: str | None  # The likeliest of the model's labels. None only for the reason no_arabic.
    reason: str | None  # Why there is no label: no_arabic, other_language or too_little.
    confidence: float | None
    region: str | None
    region_confidence: float | None
    scores: NotRequired[dict[str, float] | None]  # Every label's probability.
    words: NotRequired[list[Pull]]


class _Regions(NamedTuple):
    names: list[str | None]  # By label.
    numbers: NDArray[np.int64]  # By label; equal for the labels of one region.


@cache
def _regions(labels: tuple[str, ...]) -> _Regions:
    names = [place_of(label).region for label in labels]
    return _Regions(names, np.array([names.index(name) if name else at for at, name in enumerate(names)]))


def predictions(
    model: Model,
    tweets: Tweets,
    scores: Scores,
    *,
    all_scores: bool = False,
    min_confidence: float = MIN_CONFIDENCE,
) -> list[Prediction]:
    """A model that cannot tell dialect from standard Arabic gives its leading label to all Arabic."""
    labels, cautious = model.card.labels, scores.standard is not None
    regions, numbers = _regions(labels)
    columns = best_of(scores.values, scores.votes, numbers, float(min_confidence * cautious))
    standard = scores.standard if scores.standard is not None else scores.evidence
    rows: list[Prediction] = [
        {
            "label": None if sure == NOTHING else regions[at] if sure == GROUP else labels[at],
            "leading": labels[at],
            "reason": "too_little" if sure == NOTHING else None,
            "confidence": regional if sure == GROUP else confidence,
            "region": regions[at],
            "region_confidence": regional if regions[at] else None,
        }
        if category == _DIALECT
        else {
            "label": "MSA" if category == _STANDARD else None,
            "leading": None if category == _NO_ARABIC else labels[at],
            "reason": _REASONS.get(category),
            "confidence": round(formal, 4) if category == _STANDARD else None,
            "region": None,
            "region_confidence": None,
        }
        for at, confidence, regional, sure, category, formal in zip(
            *map(np.ndarray.tolist, (*columns, scores.categories, standard)), strict=True
        )
    ]
    for row, tweet_id in zip(rows, tweets.ids, strict=True):
        if tweet_id:
            row["id"] = tweet_id
    if all_scores:
        for row, shares in zip(rows, softmax(scores.values).round(6).tolist(), strict=True):
            row["scores"] = None if row["leading"] is None else dict(zip(labels, shares, strict=True))
    return rows


def explain(model: Model, text: str) -> list[Pull]:
    """The text's words in order, each with what leaving it out costs the leading label."""
    spans = split_words([text], model.card.featuriser).spans.tolist()
    words, scores = [text[start:end] for start, end in spans], model.score(Tweets.of([text]))
    pulls = _pulls(model, words, scores.values[0]) if scores.evidence[0] and words else [0.0] * len(words)
    return [
        {"word": word, "start": start, "end": end, "pull": pull}
        for word, (start, end), pull in zip(words, spans, pulls, strict=True)
    ]


def _pulls(model: Model, words: list[str], whole: NDArray[np.float32]) -> list[float]:
    """A word's effect is measured in a passage, so that the work grows only with the text's length.

    All passages are equally long, and each effect is scaled to the whole text and taken off its scores.
    """
    size, label = min(len(words), _PASSAGE), whole.argmax()
    effects = np.zeros((len(words) + 1, len(whole)))
    for first in (min(start, len(words) - size) for start in range(0, len(words), size)):
        passage = words[first : first + size]
        without = [" ".join(passage[:at] + passage[at + 1 :]) for at in range(size)]
        values = model.score(Tweets.of([" ".join(passage), *without])).values
        effects[first : first + size] = (values[0] - values[1:]) * np.sqrt(size / len(words))
    left = whole - effects
    odds = left[:, label] - np.logaddexp.reduce(np.delete(left, label, axis=1), axis=1)
    return (odds[-1] - odds[:-1]).round(3).tolist()
