"""The ways to make a model. A new recipe is a subclass of `base.Recipe`, and one line here."""

from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

from ..errors import LahjatError

if TYPE_CHECKING:
    from .base import Recipe


class _Entry(NamedTuple):
    path: str  # `module:Class`, imported on first use.
    extra: str | None = None  # The optional extra that installs its libraries.


RECIPES = {
    "fast": _Entry("fast.recipe:Fast"),
    "mawdoo3": _Entry("mawdoo3:Mawdoo3"),
    "combined": _Entry("mawdoo3:Combined"),
    "tfidf": _Entry("tfidf:Tfidf"),
    "fasttext": _Entry("neural.networks:FastText", "neural"),
    "sepcnn": _Entry("neural.networks:SepCnn", "neural"),
    "lstm": _Entry("neural.networks:Lstm", "neural"),
    "bilstm": _Entry("neural.networks:BiLstm", "neural"),
    "lstm-fasttext": _Entry("neural.networks:LstmOnFastText", "neural"),
    "char-cnn": _Entry("neural.networks:CharCnn", "neural"),
    "char-cnn-lstm": _Entry("neural.networks:CharCnnLstm", "neural"),
    "char-word-cnn": _Entry("neural.networks:CharWordCnn", "neural"),
    "aravec-head": _Entry("neural.heads:AraVecHead", "neural"),
    "fasttext-head": _Entry("neural.heads:FastTextHead", "neural"),
    "bert-head": _Entry("neural.bert:BertHead", "bert"),
}


def recipe_named(name: str) -> type[Recipe]:
    if name not in RECIPES:
        raise LahjatError(f"There is no recipe {name!r}. Choose one of: {', '.join(RECIPES)}.")
    path, extra = RECIPES[name]
    module, _, attribute = path.partition(":")
    try:
        return getattr(import_module(f".{module}", __name__), attribute)
    except ModuleNotFoundError as error:
        if extra is None:
            raise
        raise LahjatError(
            f"Recipe {name} needs {error.name}. Install it with: pip install 'lahjat[{extra}]'"
        ) from error
