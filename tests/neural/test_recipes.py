import random
import re
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from lahjat.models import SAMPLE, LahjatError, Tweets, load_model
from lahjat.models.folder import save_model
from lahjat.models.recipes import RECIPES, recipe_named
from lahjat.models.recipes.neural.readers import Letters
from tests.neural import task

NEURAL = [name for name, entry in RECIPES.items() if entry.extra]
ODD = ["", "hello 123", "😂😂", "هههههه", "\ud800", "عايز", "كلمة غريبة تماما", "بزاف و " * 500]
MIXED = Tweets.of([*ODD, *task.tweets(10, seed=2).texts])


@pytest.mark.parametrize("recipe", NEURAL)
class TestEveryRecipe:
    def test_learns_a_small_task(self, trained, recipe):
        assert task.accuracy(trained(recipe)) > 0.9

    def test_scores_the_same_from_a_folder_that_holds_no_words(self, trained, recipe, tmp_path):
        save_model(trained(recipe), tmp_path)
        assert np.array_equal(load_model(tmp_path).score(MIXED).values, trained(recipe).score(MIXED).values)
        stored = b"".join(file.read_bytes() for file in tmp_path.iterdir())
        assert not any(word.encode() in stored for word in task.WORDS)

    def test_scores_a_tweet_alike_alone_and_among_others(self, trained, recipe):
        model = trained(recipe)
        alone = np.vstack([model.score(MIXED.take([row])).values for row in range(len(MIXED))])
        np.testing.assert_allclose(model.score(MIXED).values, alone, rtol=1e-4, atol=1e-3)

    def test_finds_evidence_only_in_arabic(self, trained, recipe):
        scores = trained(recipe).score(Tweets.of(ODD))
        assert scores.evidence.tolist() == [0, 0, 0, 0, 0, 1, 1, 1]
        assert np.isfinite(scores.values).all()
        assert trained(recipe).score(Tweets.of([])).values.shape == (0, 3)

    def test_trains_on_two_tweets_of_which_one_has_no_words(self, train, recipe):
        few = replace(Tweets.of(["عايز", "hello"]), labels=["Egypt", "Iraq"])
        assert np.isfinite(train(recipe, {"epochs": 1}, few).score(MIXED).values).all()


def test_the_seed_alone_decides_the_model(train):
    first, other, again = (
        train("char-cnn-lstm", {"seed": seed, "epochs": 1}).card.name for seed in (1, 2, 1)
    )
    assert first == again != other


def test_training_stops_early_when_there_is_nothing_to_learn(train):
    tweets, steps = task.tweets(1500), []
    noise = replace(tweets, labels=random.Random(0).sample(tweets.labels, len(tweets)))
    options = {"epochs": 100, "patience": 2, "batch_size": 256}
    train("fasttext", options, noise, progress=lambda step, done, total: steps.append(done / total))
    assert 0 < max(steps) < 0.5


def test_self_training_runs_its_rounds_on_one_set_of_vectors(train, monkeypatch):
    from lahjat.models.recipes.neural import vector_table as vectors

    real, trainings, steps = vectors.train_vectors, [], []
    monkeypatch.setattr(vectors, "train_vectors", lambda *a, **k: trainings.append(1) or real(*a, **k))
    model = train(
        "fasttext-head",
        tweets=task.tweets(700),
        unlabelled=task.tweets(300, seed=3).texts,
        progress=lambda *step: steps.append(step),
    )
    assert ("Self-training", 3, 3) in steps
    assert len(trainings) == 2  # Without the held-out tweets, and with them.
    assert task.accuracy(model) > 0.9


def test_the_defaults_are_the_first_papers():
    paper = {
        "fasttext": {"embed_size": 100},
        "sepcnn": {"filters": 128, "dense_units": 256, "embed_size": 300, "kernel": 4, "blocks": 3},
        "bilstm": {"embed_size": 300, "dense_units": 256, "lstm_size": 512},
        "char-cnn-lstm": {"char_embed": 128, "filters": 64, "kernels": "3,3,4", "lstm_size": 512},
        "char-word-cnn": {"embed_size": 300, "char_embed": 128, "kernels": "6,5,4,3,2"},
    }
    for recipe, settings in paper.items():
        assert settings.items() <= recipe_named(recipe).defaults.items()


@pytest.mark.parametrize(
    ("recipe", "options", "message"),
    [
        ("char-cnn", {"kernels": "3;4"}, "kernels is 3;4: it must list sizes"),
        ("char-word-cnn", {"kernels": "3,0"}, "kernels is 3,0: it must list sizes"),
        ("lstm", {"seed": 2**40}, "must be below"),
        ("lstm", {"vectors": "no-such.vec"}, "no-such.vec, which is not a file"),
        ("sepcnn", {"learning_rate": 1e30}, "diverged"),
    ],
)
def test_a_bad_option_is_named(train, recipe, options, message):
    with pytest.raises(LahjatError, match=message):
        train(recipe, options)


def test_a_folder_that_holds_no_encoder_is_named(train, tmp_path):
    with pytest.raises(LahjatError, match=f"encoder {re.escape(str(tmp_path))} cannot be loaded"):
        train("bert-head", {"encoder": tmp_path})


def test_a_model_refuses_an_encoder_that_has_changed(train, make_encoder, tmp_path):
    encoder = make_encoder(1)
    save_model(train("bert-head", {"encoder": encoder}), tmp_path)
    train("bert-head", {"epochs": 1})  # The process now holds another encoder, as a new one would hold none.
    shutil.copytree(make_encoder(2), encoder, dirs_exist_ok=True)
    with pytest.raises(LahjatError, match="not the one that this model was trained on"):
        load_model(tmp_path)


def python(code, *arguments):
    return subprocess.run([sys.executable, "-c", code, *map(str, arguments)], capture_output=True, text=True)


def lahjat_without(library, *arguments):
    code = f"""
import sys
class Absent:
    def find_spec(name, *_):
        if name == "{library}":
            raise ModuleNotFoundError(name=name)
sys.meta_path.insert(0, Absent)
from lahjat.cli import main
main()
"""
    done = python(code, *arguments)
    assert "Traceback" not in done.stderr
    return done.returncode, " ".join(done.stderr.split())


@pytest.mark.parametrize(
    ("library", "recipe", "extra"), [("torch", "lstm", "neural"), ("transformers", "bert-head", "bert")]
)
def test_a_missing_extra_prints_its_install_command(trained, tmp_path, library, recipe, extra):
    save_model(trained(recipe), tmp_path)
    status, message = lahjat_without(library, "classify", SAMPLE, "--model", tmp_path)
    assert status == 1
    assert f"pip install 'lahjat[{extra}]'" in message


def test_only_training_on_word_vectors_needs_gensim(trained, tmp_path):
    save_model(trained("fasttext-head"), tmp_path)
    assert lahjat_without("gensim", "classify", SAMPLE, "--model", tmp_path)[0] == 0
    status, message = lahjat_without("gensim", "train", SAMPLE, "--recipe", "lstm", "--out", tmp_path / "new")
    assert status == 1
    assert "deploy/install-gensim.sh" in message


def test_the_core_imports_none_of_these_libraries():
    done = python(
        "import sys, lahjat.cli.train, lahjat.cli.worker, lahjat.models as m;"
        "m.load_model().classify('عايز');"
        "print({'torch', 'gensim', 'transformers'} & set(sys.modules))"
    )
    assert done.stdout == "set()\n", done.stderr


def test_letters_keep_the_numbers_that_saved_models_know():
    letters = Letters({}, {})
    assert (letters.size, letters.read(["اب ي ڃ"]).numbers.tolist()) == (62, [8, 9, 1, 37, 1, 61])
