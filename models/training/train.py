"""Training a model by any recipe: fit, self-train, calibrate, and fit again on everything."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ..errors import LahjatError
from ..folder import named
from ..inputs.labels import Level, level_of
from ..model import Calibration, Card
from ..recipes import recipe_named
from ..recipes.base import Progress, Recipe, TrainingData
from ..text.words import normalise, split_words
from ..tweets import Tweets
from .calibration import adjusted, calibrate, centred, chosen_numbers, with_priors
from .continuing import check_base, continued
from .examples import examples_of, held_out
from .self_training import self_train

_SAMPLE = 20_000  # Tweets enough to find the average scores.


def train_model(
    batches: Tweets | Iterable[Tweets],
    *,
    recipe: str = "fast",
    level: Level | None = None,
    options: Mapping[str, Any] | None = None,
    unlabelled: Iterable[str] = (),
    rounds: Sequence[float] = (1, 5, 10),
    standard: Iterable[str] = (),
    foreign: Iterable[str] = (),
    exclude: Iterable[str] = (),
    base: Recipe | None = None,
    centre: Iterable[str] = (),
    calibration: Mapping[str, Any] | None = None,
    sources: Sequence[str] = (),
    progress: Progress = lambda step, done, total: None,
) -> Recipe:
    """A model of the tweets' labels at a level: by default countries, or regions if there are only those.

    `unlabelled` texts improve word vectors, and `rounds` are the percentages of them that self-training
    tries. `standard` holds texts in Modern Standard Arabic, and `foreign` texts in other languages. No text
    in `exclude` is learnt from. `base` is a model to continue from. Votes are centred on the texts in
    `centre`, and `calibration` replaces fitted numbers. `sources` name the data on the card.
    """
    kind = recipe_named(recipe)
    options = _options(recipe, kind.defaults, options or {})
    if not all(0 < percent <= 100 for percent in rounds):
        raise LahjatError(f"The rounds are {list(rounds)}: each must be a percentage above 0, up to 100.")
    barred = set(_spellings(list(exclude))) - {""}
    unlabelled, standard, foreign = (_distinct(texts, barred) for texts in (unlabelled, standard, foreign))
    if base:
        check_base(base, recipe, level, has_more_texts=bool(unlabelled or standard or foreign))
        level = level or level_of(base.card.labels)
    tweets = Tweets.join([batches] if isinstance(batches, Tweets) else batches)
    if barred or standard:  # Beside `standard`, MSA is a kind of text and no label.
        rows = enumerate(zip(_spellings(tweets.texts), tweets.labels, strict=True))
        tweets = tweets.take(
            row for row, (text, label) in rows if text not in barred and not (standard and label == "MSA")
        )
    labels, examples, coarse = examples_of(tweets, level, base.card.labels if base else ())
    if not len(split_words(examples.tweets.texts, kind.featuriser if foreign or base else 1).keys):
        raise LahjatError(
            "No labelled tweet has an Arabic word. Check the text column and --encoding. To learn Arabic in "
            "Latin letters, add --foreign with English or French."
        )
    numbers = chosen_numbers(calibration or {}, labels)
    whole = TrainingData(labels, examples, coarse, unlabelled, standard, options, progress, foreign, base)
    counts, plain = tuple(examples.allowed.sum(axis=0).tolist()), Calibration((0.0,) * len(labels))
    card = Card("", recipe, labels, counts, plain, options, tuple(sources), kind.featuriser)
    card, tensors = continued(base, card, whole) if base else _calibrated(kind, card, whole, rounds)
    ordinary = _distinct(centre, barred)
    model = kind(card, tensors)
    scores = model.score_all(Tweets.of(ordinary)) if ordinary else None
    return kind(named(adjusted(with_priors(model), numbers, scores), tensors), tensors)


def _calibrated(
    kind: type[Recipe], card: Card, whole: TrainingData, rounds: Sequence[float]
) -> tuple[Card, dict]:
    fit, examples, coarse = partial(_fit, kind, card), whole.examples, whole.coarse
    held, coarse_held = held_out(examples), held_out(coarse)
    part = (
        replace(whole, examples=examples.take(~held), coarse=coarse.take(~coarse_held))
        if held.any()
        else whole
    )
    model = fit(part)
    if rounds and whole.unlabelled:
        history = ["Self-training was left out: there are too few labelled tweets to judge its rounds by."]
        if held.any():
            model, guesses, history = self_train(fit, model, part, examples.take(held), rounds)
            whole = replace(whole, examples=examples + guesses)
        card = replace(card, history=tuple(history))
    sample = examples.take(np.random.default_rng(0).permutation(len(examples))[:_SAMPLE]).tweets
    calibration = centred(card, model.score_all(sample), has_prior=kind.has_prior)
    if held.any():
        unseen = examples.take(held) + coarse.take(coarse_held)
        calibration = calibrate(
            replace(card, calibration=calibration), unseen, model.score_all(unseen.tweets)
        )
        if kind.refits:
            model = fit(whole)  # Its labels' counts have changed, and with them the average scores.
            offsets = centred(card, model.score_all(sample), has_prior=kind.has_prior).offsets
            calibration = replace(calibration, offsets=tuple(np.multiply(offsets, calibration.gain).tolist()))
    return replace(card, calibration=calibration), model.tensors


def _fit(kind: type[Recipe], card: Card, data: TrainingData) -> Recipe:
    return kind(card, kind.fit(data))


def _spellings(texts: Sequence[str]) -> list[str]:
    """What copies of a text share: its Arabic-script words or, without any, its Latin-script ones."""
    return [arabic or latin for arabic, latin in zip(normalise(texts), normalise(texts, 2), strict=True)]


def _distinct(texts: Iterable[str], barred: set[str]) -> list[str]:
    texts = list(texts)
    by_words = dict(zip(_spellings(texts), texts, strict=True))
    return [text for words, text in by_words.items() if words and words not in barred]


def _options(recipe: str, defaults: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    options = dict(defaults)
    for name, value in given.items():
        if name not in defaults:
            raise LahjatError(
                f"Recipe {recipe} has no option {name}. It has: {', '.join(defaults) or 'none'}."
            )
        try:
            options[name] = type(defaults[name])(value)
            if not isinstance(options[name], str) and not 0 < options[name] < np.inf:
                raise ValueError
        except ValueError:
            raise LahjatError(
                f"Option {name} is {value}: it must be a number above 0, such as {defaults[name]}."
            ) from None
    return options
