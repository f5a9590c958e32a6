"""The normaliser: texts in, their words out.

Diacritics, tatweel and invisible marks vanish, ligatures and Persian yeh and kaf become plain letters, and
a stretched letter is cut to two. Links are passed over. Everything else ends a word and is dropped.

A model's folder names its featuriser. Featuriser 1 keeps only Arabic-script words. Featuriser 2 also keeps
Latin-script words, in lower case and without accents, except for mentions, numbers and placeholders.
"""

from collections.abc import Sequence
from functools import reduce
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..jit import inlined, kernel
from .alphabet import (
    AT,
    BREAK,
    FIRST_DIGIT,
    FIRST_FORM,
    FIRST_LATIN,
    HAMZA_BELOW,
    LAST_FORM,
    LETTERS,
    LIGATURE,
    LIGATURES,
    LONGEST_LIGATURE,
    MADDA,
    MARKED,
    SKIP,
    SLASH,
    SPACE,
    SYMBOLS,
)

_CHARACTERS = np.array(list(map(ord, LETTERS)), np.uint16)
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_DOT, _COLON, _A, _Z, _UNDERSCORE = map(ord, ".:az_")
_ONE = np.uint64(1)  # Numba checks a signed index for being negative, so the hot loop counts unsigned.
_LETTER_BITS = np.uint64((1 << FIRST_DIGIT - FIRST_LATIN) - 1)


def _state(word: str) -> int:
    return reduce(lambda state, letter: (state + LETTERS.index(letter)) * int(_MIXER) % 2**64, word, 0)


# What corpora put in the place of mentions, links and the like, and the mark of a retweet.
_PLACEHOLDERS = np.array(list(map(_state, ["user", "url", "num", "emoji", "newline", "rt"])), np.uint64)


class Words(NamedTuple):
    """The words of a batch of texts, as columns."""

    firsts: NDArray[np.int64]  # Text i has the words firsts[i] to firsts[i + 1].
    bounds: NDArray[np.int64]  # Word i is letters[bounds[i] : bounds[i + 1]].
    letters: NDArray[np.uint8]
    keys: NDArray[np.uint32]  # [word] Its hash.
    alphabets: NDArray[np.uint64]  # [word] A bit for each letter of its script that it holds.
    spans: NDArray[np.int32]  # [word, 2] Where it starts and ends in the text as written.


def split_words(texts: Sequence[str], featuriser: int = 1) -> Words:
    codes = np.frombuffer("".join(texts).encode("utf-32", "surrogatepass"), np.uint32, offset=4)
    lengths = np.fromiter(map(len, texts), np.int64, len(texts))
    return Words(*_split(codes, lengths, SYMBOLS[featuriser], LIGATURES, MARKED))


def normalise(texts: Sequence[str], featuriser: int = 1) -> list[str]:
    """Each text as its normalised words, with a space between them."""
    words = split_words(texts, featuriser)
    spaced = np.insert(_CHARACTERS[words.letters], words.bounds[1:], ord(" ")).tobytes().decode("utf-16")
    starts = words.bounds[words.firsts] + words.firsts
    return [spaced[start:end][:-1] for start, end in pairwise(starts.tolist())]


def spellings(words: Words, chosen: NDArray[np.int64]) -> list[str]:
    """Some of the words, normalised."""
    letters = _CHARACTERS[words.letters].tobytes().decode("utf-16")
    return list(
        map(
            letters.__getitem__,
            map(slice, words.bounds[chosen].tolist(), words.bounds[chosen + 1].tolist(), strict=True),
        )
    )


def fingerprints(words: Words) -> NDArray[np.uint32]:
    """A hash of each text's words."""
    return _fingerprints(words.firsts, words.keys)


@kernel
def _fingerprints(firsts: NDArray[np.int64], keys: NDArray[np.uint32]) -> NDArray[np.uint32]:
    hashes = np.zeros(len(firsts) - 1, np.uint32)
    for text in range(len(hashes)):
        for word in range(firsts[text], firsts[text + 1]):
            hashes[text] = key_of(np.uint64(hashes[text]) << np.uint64(32) | np.uint64(keys[word]))
    return hashes


@inlined
def key_of(number: np.uint64) -> np.uint32:
    return np.uint32(((number ^ (number >> np.uint64(29))) * _MIXER) >> np.uint64(32))


@kernel
def _link_end(codes: NDArray, start: np.int64, slash: np.int64, end: np.int64, symbols: NDArray) -> np.int64:
    """Where the link that holds this slash ends, as in `https://…` or `host.org/…`; else just after it."""
    is_link = start < slash < end - 1 and codes[slash - 1] == _COLON and codes[slash + 1] == codes[slash]
    at = slash - 1
    while at > start and _A <= codes[at] | 32 <= _Z:
        at -= 1
    is_link |= start < at < slash - 2 and codes[at] == _DOT and ord("0") <= codes[at - 1] <= _Z
    at = slash + 1
    while is_link and at < end and symbols[min(codes[at], 0xFFFF)] != SPACE:
        at += 1
    return at


@kernel
def _name_end(codes: NDArray, at: np.uint64, end: np.uint64, symbols: NDArray) -> np.uint64:
    while at < end and (codes[at] == _UNDERSCORE or FIRST_LATIN <= symbols[min(codes[at], 0xFFFF)] < SKIP):
        at += _ONE
    return at


@kernel
def _run_start(codes: NDArray, start: np.int64, at: np.int64) -> np.int64:
    """Where in its text the printable ASCII before `at` begins."""
    while at > start and 32 < codes[at - 1] < 127:
        at -= 1
    return at - start


@inlined
def _is_noise(state: np.uint64, alphabet: np.uint64) -> bool:
    """Whether a Latin-script word is a number or a placeholder."""
    noise = not alphabet & _LETTER_BITS
    for placeholder in _PLACEHOLDERS:
        noise |= state == placeholder
    return noise


@kernel
def _split(
    codes: NDArray[np.uint32], lengths: NDArray, symbols: NDArray, ligatures: NDArray, marked: NDArray
) -> tuple:
    forms = 0
    for code in codes:
        forms += (code >= FIRST_FORM) & (code <= LAST_FORM)
    room = len(codes) + forms * LONGEST_LIGATURE + 1
    most = room + 1  # A change of script ends a word too.
    firsts, bounds = np.zeros(len(lengths) + 1, np.int64), np.empty(most + 1, np.int64)
    letters, keys = np.empty(room, np.uint8), np.empty(most, np.uint32)
    alphabets, spans = np.empty(most, np.uint64), np.empty((most, 2), np.int32)
    bounds[0] = 0
    end = size = word = np.uint64(0)
    for text in range(len(lengths)):
        start = at = end
        end = start + np.uint64(lengths[text])
        # A letter is held back until the next one comes, since a hamza may yet join it.
        held = last = before = part = 0
        state = alphabet = np.uint64(0)
        while at <= end:
            here = at
            symbol = symbols[min(codes[at], np.uint32(0xFFFF))] if at < end else BREAK
            at += _ONE
            if symbol >= SKIP:
                if symbol == LIGATURE:  # Stay on it until all its parts are read.
                    symbol = ligatures[codes[here] - FIRST_FORM, part]
                    part = (part + 1) % LONGEST_LIGATURE
                    at = here if part else at
                if MADDA <= symbol <= HAMZA_BELOW:
                    held = marked[symbol - MADDA, held]
                elif symbol == SLASH:
                    at = np.uint64(_link_end(codes, np.int64(start), np.int64(here), np.int64(end), symbols))
                    if at > here + _ONE:  # Take back the words that the link began with.
                        link = _run_start(codes, np.int64(start), np.int64(here))
                        while np.int64(word) > firsts[text] and spans[word - _ONE, 0] >= link:
                            word -= _ONE
                        size, state, alphabet = np.uint64(bounds[word]), np.uint64(0), np.uint64(0)
                        held = last = 0
                elif symbol == AT:
                    at = _name_end(codes, at, end, symbols)
                if SKIP <= symbol < SLASH:
                    continue
                symbol = BREAK if symbol >= SLASH else symbol
            if not held:
                spans[word, 0] = here - start
            else:
                if (held ^ symbol) & FIRST_LATIN and symbol != BREAK:  # Read it again, as a new word's.
                    symbol, at, part = BREAK, here, 0
                while True:  # Most letters are followed by another, and need none of the tests above.
                    if (held != last) | (held != before):
                        letters[size] = held
                        size += _ONE
                        state = (state + np.uint64(held)) * _MIXER
                        alphabet |= _ONE << np.uint64(held & FIRST_LATIN - 1)
                        before, last = last, held
                    following = symbols[min(codes[at], np.uint32(0xFFFF))] if at < end else BREAK
                    if (symbol == BREAK) | (following == BREAK) | ((following ^ held) >= FIRST_LATIN):
                        break
                    held, symbol = symbol, following
                    at += _ONE
                if symbol == BREAK:
                    keys[word], alphabets[word] = key_of(state), alphabet
                    spans[word, 1] = here - start + (_ONE if part else np.uint64(0))
                    if held >= FIRST_LATIN and _is_noise(state, alphabet):
                        size = np.uint64(bounds[word])
                    else:
                        word += _ONE
                        bounds[word] = size
                    last, state, alphabet = 0, np.uint64(0), np.uint64(0)
            held = symbol
        firsts[text + 1] = word
    return firsts, bounds[: word + _ONE], letters[:size], keys[:word], alphabets[:word], spans[:word]
