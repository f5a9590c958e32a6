"""Word vectors from gensim: published ones from a file, or new ones trained on tweets."""

from collections.abc import Set
from pathlib import Path

from gensim import utils
from gensim.models import FastText, KeyedVectors, Word2Vec
from gensim.models.fasttext import load_facebook_vectors
from xxhash import xxh3_64_intdigest

from ...errors import LahjatError

_FASTTEXT_MARK = (793712314).to_bytes(4, "little")
_MANY_TEXTS = 5_000  # From here on, a word that stands once gets no vector of its own.
_BUCKETS_PER_TEXT, _MOST_BUCKETS = 5, 2_000_000


def train_vectors(texts: Set[str], *, subwords: bool, size: int, epochs: int, seed: int) -> Word2Vec:
    """Skip-gram on normalised texts. In hash order and on one thread, so that two runs agree."""
    sentences = [text.split() for text in sorted(texts, key=lambda text: xxh3_64_intdigest(text.encode()))]
    least = 2 if len(texts) > _MANY_TEXTS else 1
    settings = {"vector_size": size, "epochs": epochs, "seed": seed, "min_count": least}
    if subwords:
        settings["bucket"] = min(_BUCKETS_PER_TEXT * max(len(texts), _MANY_TEXTS), _MOST_BUCKETS)
    return (FastText if subwords else Word2Vec)(sentences, sg=1, alpha=0.05, workers=1, **settings)


def load_vectors(path: Path) -> KeyedVectors:
    """By the name's ending. Only .mdl and .model files are unpickled, so no other can run code."""
    name, ending = str(path.absolute()), Path(path.name.lower().removesuffix(".gz")).suffix
    try:
        if ending in (".mdl", ".model"):
            return Word2Vec.load(name).wv
        with utils.open(name, "rb") as file:
            is_fasttext = file.read(len(_FASTTEXT_MARK)) == _FASTTEXT_MARK
        if is_fasttext:
            return load_facebook_vectors(name)
        return KeyedVectors.load_word2vec_format(name, binary=ending == ".bin", unicode_errors="replace")
    except Exception as error:  # gensim has no error of its own for a bad file.
        raise LahjatError(
            f"{path} cannot be read as word vectors: {error}. Name a fastText or word2vec file (.bin, .vec, "
            ".txt), or a gensim model (.mdl) with its .npy files beside it."
        ) from error
