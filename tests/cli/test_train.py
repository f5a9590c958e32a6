import json

import pytest

from lahjat.cli.app import app
from lahjat.models import LahjatError, load_model
from tests.models.made_up import made_up


@pytest.fixture
def corpus(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tweets = made_up(10)
    rows = "".join(f"{text},{label}\n" for text, label in zip(tweets.texts, tweets.labels, strict=True))
    (tmp_path / "tweets.csv").write_text(f"text,label\n{rows}", "utf-8")
    (tmp_path / "test.txt").write_text(f"{tweets.texts[0]}\n", "utf-8")
    (tmp_path / "terms.md").write_text("Ours alone.\n")
    return tmp_path


def test_a_trained_model_classifies_and_has_a_card(corpus, capsys):
    app("train tweets.csv --out m --exclude test.txt --unlabelled tweets.csv --rounds 0 --notes terms.md")
    app("classify test.txt --model m")
    assert json.loads(capsys.readouterr().out)["label"] == "Egypt"
    card = (corpus / "m" / "README.md").read_text()
    assert "Ours alone." in card and "| Egypt | 9 |" in card and "tweets.csv" in card


def test_level_and_options_reach_the_recipe(corpus):
    app("train tweets.csv --out m --level region --option rows=50")
    card = load_model("m").card
    assert (card.labels, card.options) == (("Gulf", "Maghreb", "Nile Basin"), {"rows": 50})


def test_a_folder_in_use_is_refused_before_any_reading(corpus):
    with pytest.raises(LahjatError, match="in use"):
        app("train missing.csv --out .")
