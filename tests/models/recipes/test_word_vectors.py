import random
from dataclasses import replace
from itertools import islice

import numpy as np
import pytest

from lahjat.models import Tweets, train_model
from lahjat.models.recipes.fast.features import Features
from lahjat.models.recipes.fast.word_vectors import word_vectors
from tests.models.made_up import WORDS, made_up


def vocabularies(labels, letters="بتثجحدذرزسشصضطعفقكلمن"):
    """For each label, 1,200 words of random letters."""
    chance = random.Random(0)
    return {label: ["".join(chance.sample(letters, 6)) for _ in range(1200)] for label in labels}


def texts_of(words, count):
    chance = random.Random(count)
    return [" ".join(chance.sample(words, 8)) for _ in range(count)]


def vectors_of(texts):
    return word_vectors(Features.of(texts, np.ones(len(texts), np.float32)))


@pytest.mark.parametrize("labels", [list(WORDS)[:2], list(WORDS)])
def test_a_word_that_only_unlabelled_tweets_have_leans_like_the_words_beside_it(labels):
    words = vocabularies(labels)
    texts = [text for own in words.values() for text in texts_of(own[:600], 200)]
    tweets = replace(Tweets.of(texts), labels=np.repeat(labels, 200).tolist())
    unlabelled = [text for own in words.values() for text in texts_of(own, 3000)]
    new = Tweets.of([text for own in words.values() for text in texts_of(own[600:], 100)])

    def accuracy(model):
        return np.mean(model.score(new).values.argmax(axis=1) == np.arange(len(new)) // 100)

    assert accuracy(train_model(tweets)) < 0.65
    assert accuracy(train_model(tweets, unlabelled=unlabelled, rounds=())) > 0.8


@pytest.mark.parametrize("in_arabic", [(1, 0), (40, 0), (1, 1), (10, 10), (30, 30)])
def test_vectors_add_little_noise_where_most_labelled_tweets_are_in_latin_script(in_arabic):
    shared = [word for own in vocabularies("ab").values() for word in own]
    arabic, texts, labels = iter(texts_of(shared, 6000)), [], []
    for (label, own), count in zip(vocabularies("ab", "bdfghjklmnqrstwz").items(), in_arabic, strict=True):
        texts += [*texts_of(own[:30], 200), *islice(arabic, count)]
        labels += [label] * (200 + count)
    tweets, telling_nothing = replace(Tweets.of(texts), labels=labels), Tweets.of(texts_of(shared, 1000))

    def noise(unlabelled):
        model = train_model(tweets, unlabelled=unlabelled, rounds=(), foreign=["this is english"])
        return model.score(telling_nothing).votes.std(axis=0).mean()

    assert noise(arabic) < 2 * noise([])


def test_only_a_sample_of_very_many_unlabelled_tweets_is_held_in_memory(monkeypatch):
    monkeypatch.setattr("lahjat.models.recipes.fast.fit._MOST_UNLABELLED", 100)
    sizes, build = [], Features.of
    monkeypatch.setattr(
        Features, "of", lambda texts, weights: sizes.append(len(texts)) or build(texts, weights)
    )
    train_model(made_up(1), unlabelled=texts_of(vocabularies("a")["a"], 500), rounds=())
    assert sizes == [103]


def test_a_long_document_adds_no_pairs():
    words = [word for own in vocabularies(WORDS).values() for word in own]
    texts = texts_of(words, 3000)
    (chosen, vectors), (same, beside) = vectors_of(texts), vectors_of([*texts, " ".join(words)])
    assert len(chosen) == len(same) > 3000
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), np.linalg.norm(beside, axis=1), atol=1e-3)
