import random
from dataclasses import replace

import numpy as np
import pytest

from lahjat.models import Tweets, train_model
from lahjat.models.recipes.fast.features import Features
from lahjat.models.recipes.fast.word_vectors import word_vectors
from tests.models.made_up import WORDS


def vocabularies(labels):
    """For each label, 1,200 words of random letters."""
    chance = random.Random(0)
    return {
        label: ["".join(chance.sample("بتثجحدذرزسشصضطعفقكلمن", 6)) for _ in range(1200)] for label in labels
    }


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


def test_a_long_document_adds_no_pairs():
    words = [word for own in vocabularies(WORDS).values() for word in own]
    texts = texts_of(words, 3000)
    (chosen, vectors), (same, beside) = vectors_of(texts), vectors_of([*texts, " ".join(words)])
    assert len(chosen) == len(same) > 3000
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), np.linalg.norm(beside, axis=1), atol=1e-3)
