from dataclasses import replace

import numpy as np

from lahjat.models import Kind, Tweets, predictions, train_model
from tests.models.made_up import WORDS, made_up

NAMES = {"Egypt": "masr_e", "Iraq": "qq_bgd", "Morocco": "zz212"}


def labels(model, tweets):
    return [row["label"] for row in predictions(model, tweets, model.score(tweets))]


def test_a_lost_tweet_is_judged_by_its_authors_name():
    tweets = made_up(20, noise=1)
    model = train_model(replace(tweets, names=list(map(NAMES.get, tweets.labels))), recipe="mawdoo3")
    lost = replace(Tweets.of([""] * 4), names=[*NAMES.values(), ""], kinds=[Kind.UNAVAILABLE] * 4)
    assert labels(model, lost) == [*NAMES, None]
    assert labels(model, replace(lost, kinds=[Kind.TWEET] * 4)) == [None] * 4


def test_madars_probabilities_count_when_the_text_says_nothing():
    rows = dict(zip(WORDS, np.eye(26).tolist(), strict=False))
    tweets = made_up(20, noise=1)
    model = train_model(replace(tweets, features=list(map(rows.get, tweets.labels))), recipe="mawdoo3")
    assert labels(model, replace(Tweets.of(["اليوم"] * 3), features=list(rows.values()))) == list(WORDS)


def test_only_combined_scores_a_user_as_one_document():
    tweets, new = made_up(50, per_user=10, noise=0.4), made_up(10, per_user=10, noise=0.4, seed=1)
    users, scores = train_model(tweets, recipe="combined").score_users(new)
    assert users == ["u0", "u1", "u2"]
    assert scores.values.argmax(axis=1).tolist() == [0, 1, 2]
    assert train_model(tweets, recipe="mawdoo3").score_users(new) is None
