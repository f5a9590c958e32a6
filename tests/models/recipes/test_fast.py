from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import example, given, settings, strategies

from lahjat.models import Calibration, Card, Category, Tweets, load_model, train_model
from lahjat.models.recipes.fast.features import Features
from lahjat.models.recipes.fast.layout import CLOSED, OPEN
from lahjat.models.recipes.fast.packing import Rows, pack
from lahjat.models.recipes.fast.recipe import Fast
from lahjat.models.softmax import softmax
from tests.models.made_up import ANY_TEXT, WORDS, accuracy, made_up

FORMAL = {"MSA": "سوف الذي لقد حيث ينبغي بينما إذن لعل كذلك هؤلاء"}
ARABIZI = {"Egypt": "ezayak 3ayez delwa2ty awy keda leh", "Morocco": "wach bzaf dyal daba mzyan bghit"}
FOREIGN = {"English": "the with this would there about", "Persian": "است خیلی برای چرا کجا امروز"}


def only(words, each=100):
    """Made-up tweets without the words that all share."""
    tweets = made_up(each, words=words)
    return replace(tweets, texts=[" ".join(text.split()[:3]) for text in tweets.texts])


@pytest.fixture(scope="module")
def model():
    return train_model(made_up(30))


@pytest.fixture(scope="module")
def gated():
    tweets = [made_up(100), only(ARABIZI)]
    return train_model(tweets, standard=made_up(100, words=FORMAL).texts, foreign=only(FOREIGN).texts)


@settings(derandomize=True, deadline=None, max_examples=15)
@given(strategies.lists(ANY_TEXT, min_size=10, max_size=20))
@example(["ابتث" * 40, "ﷺ" * 70, "", "wach رايك ya 3ami في تونس"])
def test_training_and_serving_features_agree(texts):
    """Half of the words lose their rows, and are served from their n-grams."""
    features = Features.of(texts, np.ones(len(texts), np.float32))
    slopes = np.random.default_rng(0).normal(size=(features.terms.shape[1], 4)).astype(np.float32)
    grams, words = slopes[: len(features.gram_keys)], len(features.word_keys)
    terms, lost = features.terms @ slopes, np.flatnonzero(features.roles[:words] < 2)[::2]
    expected = terms.copy()
    expected[lost], terms[lost] = features.terms[lost][:, : len(grams)] @ grams, 0
    tensors = pack(features, Rows(terms, grams), 10**6)
    tensors["intercepts"] = np.array([0, 0, OPEN, OPEN, CLOSED], np.float32)
    served = Fast(Card("", "fast", ("a", "b"), (1, 1), Calibration((0, 0))), tensors).score(Tweets.of(texts))
    np.testing.assert_allclose(
        served.values, (features.texts(slice(None)) @ expected)[:, :2], atol=0.15, rtol=0.02
    )


def test_scores_are_bit_identical_in_any_batch_and_thread(gated):
    texts = [*made_up(40, seed=1).texts, "كلمات غريبة تماما " * 5000, "", "wach bzaf"]
    together = gated.score(Tweets.of(texts))
    with ThreadPoolExecutor(4) as threads:
        alone = list(threads.map(lambda text: gated.score(Tweets.of([text])), texts))
    for name in "values", "votes", "evidence", "categories", "fingerprints":
        assert getattr(together, name).tobytes() == b"".join(getattr(one, name).tobytes() for one in alone)


def test_an_unseen_word_is_judged_by_its_parts(model):
    assert [model.classify(word)["label"] for word in ("ودلوقتي", "وشلونكم", "ديالكم")] == list(WORDS)


def test_a_small_table_keeps_the_rows_that_matter():
    small = train_model(made_up(30), options={"rows": 60})
    assert np.count_nonzero(small.tensors["rows"][:, -1] == 0) == 60
    assert accuracy(small, made_up(20, seed=1)) > 0.95


@pytest.mark.parametrize(
    ("text", "category"),
    [
        ("شكو ماكو هسه كلش", Category.DIALECT),
        ("wach bzaf dyal daba", Category.DIALECT),
        ("لقد ينبغي سوف هؤلاء", Category.STANDARD),
        ("السلام عليكم", Category.TOO_LITTLE),
        ("ههههه", Category.TOO_LITTLE),
        ("تونس", Category.TOO_LITTLE),
        ("خیلی امروز است کجا", Category.OTHER_LANGUAGE),
        ("would there about this", Category.NO_ARABIC),
        ("😂 https://t.co/x", Category.NO_ARABIC),
    ],
)
def test_only_dialect_has_weight(gated, text, category):
    scores = gated.score(Tweets.of([text]))
    assert (scores.categories[0], scores.evidence[0] > 0) == (category, category == Category.DIALECT)


def test_english_beside_arabic_casts_no_vote(gated):
    votes = gated.score(Tweets.of(["شكو ماكو هسه كلش", "شكو ماكو هسه كلش would there about this"])).votes
    assert np.array_equal(*votes)


def test_without_foreign_texts_the_word_lists_keep_other_languages_out(model):
    scores = model.score(Tweets.of(["این خیلی خوب است", "wach bzaf dyal daba"]))
    assert scores.categories.tolist() == [Category.OTHER_LANGUAGE, Category.NO_ARABIC]


def test_files_of_one_label_each_are_one_corpus():
    files = [made_up(30, words={label: words}) for label, words in WORDS.items()]
    assert accuracy(train_model(files), made_up(20, seed=1)) > 0.95


@pytest.mark.parametrize("size", [1200, 3000], ids=["beside a wide one", "so large that all are one"])
def test_a_narrow_corpus_does_not_claim_the_words_that_all_share(size):
    model = train_model([made_up(100), made_up(size, words={"Iraq": WORDS["Iraq"]})])
    votes = model.score(Tweets.of(["اليوم البيت الناس الشغل"])).votes
    assert softmax(votes)[0, model.card.labels.index("Iraq")] < 0.6


def test_countries_can_come_from_latin_script_alone():
    regions = only({"Nile Basin": WORDS["Egypt"], "Maghreb": WORDS["Morocco"]})
    files = [regions, *(only({label: words}) for label, words in ARABIZI.items())]
    model = train_model(files, foreign=only(FOREIGN).texts)
    assert [model.classify(text)["leading"] for text in (ARABIZI["Egypt"], WORDS["Morocco"])] == list(ARABIZI)


def test_a_folder_saved_by_the_first_release_scores_as_it_did():
    """Release 0.1.0 trained this model on `made_up(30)`, and gave these figures."""
    model = load_model(Path(__file__).with_name("format-1"))
    texts = ["ازيك عايز wach اليوم", "وشلونكم تونس", "ديالكم 3", "hello", "این خیلی خوب است"]
    assert [(one["label"], one["confidence"]) for one in model.classify_many(texts)] == [
        ("Egypt", 0.9958),
        ("Iraq", 0.3565),
        ("Morocco", 0.8692),
        (None, None),
        (None, None),
    ]
