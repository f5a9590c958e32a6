"""Whether a text is Arabic at all, and not Persian, Urdu or bare laughter."""

import tomllib
from functools import cache
from importlib.resources import files
from itertools import product

import numpy as np
from numba import njit
from numpy.typing import NDArray

from .alphabet import FOREIGN, LETTERS, letter_set
from .index import MISSING, build_index, find
from .words import Words, split_words

# What a word adds to its text's lean toward Arabic. A text that leans away from it is foreign.
_FOREIGN, _SHARED, _PLAIN, _ARABIC = -12, -2, 1, 8

_FOREIGN_LETTERS = np.uint64(letter_set(FOREIGN))
_ARABIC_LETTERS = np.uint64(letter_set("ةأإڤڨڭ"))
_NOT_LAUGHTER = ~np.uint64(letter_set("هخاآ"))
_ALEF, _LAM = map(LETTERS.index, "ال")


@cache
def _lexicon() -> tuple[NDArray[np.uint32], NDArray[np.int64]]:
    lists = tomllib.loads(files(__package__).joinpath("lexicon.toml").read_text("utf-8"))
    present = product(["می", "نمی"], lists["present_stems"].split(), lists["endings"])
    past = product(["", "ن", "می", "نمی"], lists["past_stems"].split(), ["", *lists["endings"]])
    verbs = " ".join(map("".join, [*present, *past]))
    # A word's last listing counts.
    words = split_words([verbs, lists["foreign"], lists["shared"], lists["arabic"]])
    return build_index(words.keys), np.repeat([_FOREIGN, _FOREIGN, _SHARED, _ARABIC], np.diff(words.firsts))


def is_arabic(words: Words) -> NDArray[np.bool_]:
    """For each text, whether it has words to judge a dialect by."""
    return _is_arabic(words.firsts, words.bounds, words.letters, words.keys, words.alphabets, *_lexicon())


@njit(cache=True, nogil=True)
def _is_arabic(
    firsts: NDArray,
    bounds: NDArray,
    letters: NDArray,
    keys: NDArray,
    alphabets: NDArray,
    index: NDArray,
    leans: NDArray,
) -> NDArray[np.bool_]:
    arabic = np.empty(len(firsts) - 1, np.bool_)
    for text in range(len(arabic)):
        lean, worded = 0, False
        for word in range(firsts[text], firsts[text + 1]):
            start, size, alphabet = bounds[word], bounds[word + 1] - bounds[word], alphabets[word]
            if size < 2 or not alphabet & _NOT_LAUGHTER:
                continue
            worded = True
            listed = find(index, keys[word])
            if listed != MISSING:
                lean += leans[listed]
            elif alphabet & _FOREIGN_LETTERS:
                lean += _FOREIGN
            else:
                article = (letters[start] == _ALEF) & (letters[start + 1] == _LAM)
                lean += _ARABIC if article | (alphabet & _ARABIC_LETTERS != 0) else _PLAIN
        arabic[text] = worded and lean >= 0
    return arabic
