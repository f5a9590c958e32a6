import gzip
import pickle

import numpy as np
import pytest
from gensim.models.fasttext import save_facebook_model

from lahjat.models import LahjatError, Tweets, load_model
from lahjat.models.folder import save_model
from lahjat.models.recipes.neural.vector_sources import train_vectors
from lahjat.models.recipes.neural.vectors import WordVectors
from tests.neural import task


def published(subwords):
    return train_vectors(set(task.tweets(300, seed=5).texts), subwords=subwords, size=12, epochs=30, seed=1)


WRITERS = {
    "aravec.mdl": lambda file: published(False).save(file, sep_limit=0),
    "word2vec.bin": lambda file: published(False).wv.save_word2vec_format(file, binary=True),
    "word2vec.txt": lambda file: published(False).wv.save_word2vec_format(file),
    "fasttext.vec.gz": lambda file: published(True).wv.save_word2vec_format(file),
    "fasttext.bin": lambda file: save_facebook_model(published(True), file),
}


def vectors_of(model, *words):
    return WordVectors(model.card.options, model.tensors).read([" ".join(words)]).table


@pytest.mark.parametrize("name", WRITERS)
def test_a_model_learns_from_a_file_of_vectors_and_then_does_without_it(train, tmp_path, name):
    file = tmp_path / name
    WRITERS[name](str(file))
    save_model(train("fasttext-head", {"vectors": file}), tmp_path / "model")
    file.unlink()
    model = load_model(tmp_path / "model")
    assert vectors_of(model, "عايز").shape == (1, 12)
    assert task.accuracy(model) > 0.9


def test_an_unlisted_word_gets_the_vector_that_fasttext_gives_it(train, tmp_path):
    texts = {f"{text} وكتابهم كتابهما" for text in task.tweets(300).texts}  # All the n-grams of كتابهم.
    source, file = train_vectors(texts, subwords=True, size=12, epochs=5, seed=1), tmp_path / "fasttext.bin"
    save_facebook_model(source, str(file))
    (ours,) = vectors_of(train("fasttext-head", {"vectors": file}), "كتابهم")
    theirs = source.wv["كتابهم"] - source.wv.vectors.mean(axis=0)
    np.testing.assert_allclose(ours / np.linalg.norm(ours), theirs / np.linalg.norm(theirs), atol=0.01)


def test_words_are_found_in_aravecs_spelling_and_past_the_vocabulary_if_training_uses_them(train, tmp_path):
    file = tmp_path / "aravec.txt"
    file.write_text("4 2\nالي 1 0\nصباح_الخير 0 1\nنادر -1 0\nمدرسه 1 3\n", "utf-8")
    model = train("aravec-head", {"vectors": file, "vocabulary": 1})
    found = vectors_of(model, "إلى", "مدرسة", "صباح", "نادر").any(axis=1)
    assert found.tolist() == [True, True, False, False]


def test_unlabelled_tweets_teach_words_that_no_labelled_tweet_has(train):
    texts = [f"{text} برشا" for text in task.tweets(300, seed=4).texts[2::3]]
    model = train("aravec-head", unlabelled=texts, rounds=())
    assert model.classify("برشا")["label"] == "Morocco"
    assert not np.array_equal(*model.score(Tweets.of(["برشا", "مجهول"])).values)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("empty.vec", b"", "cannot be read as word vectors"),
        ("cut.bin", b"5 300\nab", "cannot be read as word vectors"),
        ("other.mdl", pickle.dumps([1]), "cannot be read as word vectors"),
        ("english.vec.gz", gzip.compress(b"1 2\nthe 1 0\n"), "no Arabic word"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_gets_a_message(train, tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(LahjatError, match=message):
        train("aravec-head", {"vectors": tmp_path / name})


def test_a_pickle_is_not_opened_under_another_name(train, tmp_path):
    published(False).save(str(tmp_path / "vectors.bin"))
    with pytest.raises(LahjatError, match="cannot be read as word vectors"):
        train("aravec-head", {"vectors": tmp_path / "vectors.bin"})
