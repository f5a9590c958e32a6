"""The built-in model, on model-written sentences."""

import subprocess
import sys
from dataclasses import replace

import pytest

from lahjat.models import Tagger, Tweets, load_model, tag_users
from lahjat.models.folder import DEFAULT
from lahjat.models.places import COUNTRIES

NEWS = [
    "أعلنت الوزارة أن الاجتماع سيعقد خلال الأسبوع المقبل",
    "أكد رئيس الوزراء أهمية تعزيز التعاون بين البلدين",
    "ارتفعت أسعار النفط في الأسواق العالمية",
    "إن التعليم هو الأساس الذي تقوم عليه نهضة الأمم",
]
NO_DIALECT = {
    "prayers": [
        "اللهم صل وسلم على نبينا محمد",
        "سبحان الله وبحمده سبحان الله العظيم",
        "أستغفر الله العظيم وأتوب إليه",
        "لا حول ولا قوة إلا بالله",
        "الحمد لله رب العالمين",
        "اللهم اغفر لنا وارحمنا وأنت خير الراحمين",
    ],
    "greetings": [
        "السلام عليكم",
        "السلام عليكم ورحمة الله وبركاته",
        "شكراااااا",
        "صل الله عليه وسلم",
        "صباح الخير",
    ],
    "laughter": ["هههههههه", "خخخخ 😂", "هاهاها"],
    "Persian": ["امروز هوا خيلي خوب است", "من به خانه رفتم"],
    "English": ["good morning https://t.co/x", ""],
}


@pytest.fixture(scope="module")
def model():
    return load_model()


def test_it_knows_21_countries_within_15_megabytes(model):
    assert model.card.labels == tuple(sorted(COUNTRIES))
    assert sum(file.stat().st_size for file in DEFAULT.iterdir()) <= 15_000_000


@pytest.mark.parametrize(
    ("text", "region"),
    [
        ("انا مش عارف اعمل ايه دلوقتي", "Nile Basin"),
        ("شكو ماكو شلونك هسه", "Gulf"),
        ("واش نتا مزيان بغيت نشوفك دابا", "Maghreb"),
        ("شو بدك تعمل هلق يا زلمة", "Levant"),
    ],
)
def test_plain_dialect_gets_its_region(model, text, region):
    assert model.classify(text)["region"] == region


@pytest.mark.parametrize("kind", NO_DIALECT)
def test_no_amount_of_text_without_dialect_gives_a_label(model, kind):
    texts, tagger = NO_DIALECT[kind] * 500, Tagger(model)
    tagger.add(replace(Tweets.of(texts), users=["a"] * len(texts)))
    assert [(record["label"], record["tweets"]) for record in tagger.records()] == [(None, len(texts))]


@pytest.mark.parametrize("text", ["وماله", "فديتك", "سبح بحمد ربك وكن من الساجدين"])
def test_one_commonplace_tweet_gives_no_label(model, text):
    assert [record["label"] for record in tag_users([{"user": "a", "text": text}], model=model)] == [None]


def test_news_in_standard_arabic_weighs_little_on_average(model):
    assert model.score(Tweets.of(NEWS)).evidence.mean() < 0.2


def test_serving_does_not_import_scikit_learn():
    code = (
        "import sys, lahjat.models as m; m.load_model().classify('هلا'); sys.exit('sklearn' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
