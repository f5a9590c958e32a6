from dataclasses import replace

import numpy as np
import pytest

from lahjat.models import LahjatError, Tagger, Tweets, load_model, tag_users, train_model
from lahjat.models.folder import save_model
from lahjat.models.recipes.mawdoo3 import Mawdoo3
from lahjat.models.training.examples import examples_of, held_out
from tests.models.made_up import WORDS, accuracy, made_up

RECIPES = ["fast", "mawdoo3", "combined"]


def relabelled(tweets, *names):
    return replace(tweets, labels=list(map(dict(zip(WORDS, names, strict=True)).get, tweets.labels)))


@pytest.mark.parametrize("recipe", RECIPES)
def test_a_recipe_learns_and_scores_the_same_after_saving(recipe, tmp_path):
    model, new = train_model(made_up(200, per_user=5, noise=0.1), recipe=recipe), made_up(20, seed=1)
    save_model(model, tmp_path)
    loaded = load_model(tmp_path)
    assert accuracy(loaded, new) > 0.95
    assert loaded.card == model.card
    assert np.array_equal(loaded.score(new).values, model.score(new).values)
    assert loaded.score(Tweets.of([])).values.shape == (0, 3)
    assert loaded.score(Tweets.of(["hello\ud83d", "این خیلی خوب است"])).evidence.tolist() == [0, 0]


@pytest.mark.parametrize("recipe", RECIPES)
def test_one_tweet_for_each_of_two_labels_is_enough_to_tag_users(recipe):
    texts = ["ازيك عايز دلوقتي", "شلونك شكو ماكو"]
    tagger = Tagger(train_model(replace(Tweets.of(texts), labels=["nile", "tigris"]), recipe=recipe))
    tagger.add(replace(Tweets.of(texts * 3), users=["a", "b"] * 3))
    assert [record["label"] for record in tagger.records()] == ["nile", "tigris"]


def test_a_user_who_shows_little_leads_with_the_common_label_as_their_tweet_does():
    tweets = Tweets.join([made_up(20), made_up(1500, words={"Morocco": WORDS["Morocco"]})])
    model = train_model(tweets)
    (record,) = tag_users([{"user": "a", "text": "ضغط"}], model=model)
    assert (record["label"], record["leading"], model.classify("ضغط")["leading"]) == (None, *["Morocco"] * 2)


def test_the_name_follows_the_weights():
    one, same, other = (train_model(made_up(10, seed=seed)).card.name for seed in (0, 0, 1))
    assert one == same != other


@pytest.mark.parametrize(
    ("level", "labels"),
    [
        (None, ("Egypt", "Iraq")),
        ("province", ("eg_Cairo", "iq_Basra", "iq_Ninawa")),
        ("region", ("Gulf", "Nile Basin")),
    ],
)
def test_the_level_decides_the_labels(level, labels):
    assert (
        train_model(relabelled(made_up(5), "eg_Cairo", "iq_Basra", "iq_Ninawa"), level=level).card.labels
        == labels
    )


def test_egypt_among_regions_is_a_region():
    pan = relabelled(made_up(1), "Egypt", "Gulf", "Maghreb")
    assert examples_of(pan, None)[0] == ("Gulf", "Maghreb", "Nile Basin")
    labels, examples, coarse = examples_of(
        Tweets.join([relabelled(made_up(1), "Egypt", "Iraq", "Sudan"), pan]), None
    )
    assert (labels, len(examples)) == (("Egypt", "Iraq", "Sudan"), 3)
    assert coarse.allowed.tolist() == [[True, False, True], [False, True, False]]


def test_timelines_labelled_by_region_teach_a_country_model_new_words():
    dishes = {"Nile Basin": "كشري طعمية", "Gulf": "كبسة مجبوس", "Maghreb": "كسكس حريرة"}
    model = train_model([made_up(30), made_up(400, per_user=20, words=dishes)])
    assert model.card.counts == (30, 30, 30)
    assert [model.classify(text)["label"] for text in dishes.values()] == list(WORDS)


def test_an_excluded_text_is_left_out_in_any_spelling():
    tweets = made_up(5)
    assert train_model(tweets, exclude=[f"@x {tweets.texts[0]}ـ 😂"]).card.counts == (4, 5, 5)


def test_users_and_copies_are_held_out_whole():
    _, users, _ = examples_of(made_up(300, per_user=10), None)
    _, copies, _ = examples_of(Tweets.join([made_up(150)] * 2), None)
    for examples, groups in (users, users.tweets.users), (copies, copies.tweets.texts):
        held, groups = held_out(examples), np.array(groups)
        assert 0.15 < held.mean() < 0.25
        assert set(groups[held]).isdisjoint(groups[~held])


def test_self_training_learns_words_that_only_unlabelled_and_held_out_tweets_have(monkeypatch):
    towns = {"Egypt": "طنطا", "Iraq": "كربلاء", "Morocco": "فاس"}
    tweets = made_up(200, per_user=10)
    held = held_out(examples_of(tweets, None)[1])
    texts = [
        towns[label] if out else text
        for text, label, out in zip(tweets.texts, tweets.labels, held, strict=True)
    ]
    pool = made_up(50, seed=1)
    pool = [f"{text} {towns[label]}" for text, label in zip(pool.texts, pool.labels, strict=True)]
    monkeypatch.setattr(Mawdoo3, "refits", False)  # So that the held-out tweets teach nothing.
    model = train_model(replace(tweets, texts=texts), recipe="mawdoo3", unlabelled=pool, rounds=[100])
    assert [model.classify(town)["label"] for town in towns.values()] == list(towns)


def test_a_round_that_does_not_help_is_dropped():
    tried = train_model(made_up(200), recipe="mawdoo3", unlabelled=made_up(50, noise=1, seed=1).texts)
    assert tried.card.name == train_model(made_up(200), recipe="mawdoo3").card.name
    assert ["round" in line and "was dropped" in line for line in tried.card.history] == [True] * 3


def test_confidence_is_near_the_share_that_is_right():
    model = train_model(made_up(1500, per_user=10, noise=0.85))
    new = made_up(3000, per_user=10, noise=0.85, seed=1)
    tagger = Tagger(model)
    tagger.add(new)
    tweets = [(row["label"], row["confidence"]) for row in map(model.classify, new.texts)]
    users = [(record["leading"], record["confidence"]) for record in tagger.records()]
    for guesses, gold in (tweets, new.labels), (users, new.labels[::10]):
        labels, confidences = zip(*guesses, strict=True)
        assert np.mean(confidences) == pytest.approx(np.equal(labels, gold).mean(), abs=0.05)


@pytest.mark.parametrize(
    ("tweets", "arguments", "message"),
    [
        (made_up(2), {"recipe": "magic"}, "no recipe 'magic'. Choose one of: fast"),
        (made_up(2), {"options": {"epochs": 3}}, "no option epochs. It has: rows"),
        (made_up(2), {"options": {"rows": "many"}}, "rows is many"),
        (made_up(2), {"calibration": {"gain": 1}}, "no number gain. It has: sharpness"),
        (made_up(2), {"calibration": {"strays": "2"}}, "strays is 2: it must be from 0 to 1"),
        (made_up(2), {"rounds": [200]}, "percentage"),
        (made_up(2), {"level": "province"}, "have 0 labels"),
        (made_up(2).take([0, 1]), {}, "have 1 labels"),
        (Tweets.of([]), {}, "have 0 labels"),
        (replace(made_up(1), texts=["a", "b", "c"]), {}, "No labelled tweet has an Arabic word"),
    ],
)
def test_a_mistake_is_named(tweets, arguments, message):
    with pytest.raises(LahjatError, match=message):
        train_model(tweets, **arguments)


def test_no_user_is_certain_if_some_training_users_write_like_another_label():
    tweets = made_up(2000, per_user=10)
    strays = [int(user[1:]) % 10 == 0 for user in tweets.users]
    other = dict(zip(WORDS, [*WORDS, "Egypt"][1:], strict=True))
    labels = [other[label] if stray else label for label, stray in zip(tweets.labels, strays, strict=True)]
    tagger = Tagger(train_model(replace(tweets, labels=labels)))
    tagger.add(made_up(500, per_user=500, seed=1))
    assert [record["confidence"] for record in tagger.records()] == pytest.approx([0.9] * 3, abs=0.05)


def test_votes_are_centred_on_the_final_model_not_on_the_one_before_the_refit():
    tweets = made_up(400, per_user=10, noise=0.5)
    tweets = replace(tweets, users=["one"] * 400 + tweets.users[400:])  # So no Egyptian tweet is held out.
    model = train_model(tweets, recipe="mawdoo3")
    np.testing.assert_allclose(
        model.score(tweets).values.mean(axis=0), model.card.calibration.offsets, atol=1e-3
    )
