"""The compiled loop that turns tweets' words into scores, by a fast model's table."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...jit import in_place, inlined, kernel
from ...scores import Category
from ...text.alphabet import FIRST_LATIN
from ...text.grams import LETTER_BITS, pair_key, share
from ...text.language import is_laughter
from . import layout
from .layout import ARABIC, DIALECT, FORMULA, HEAD_UNIT, LANGUAGE, LATIN, PLACE, ROLE
from .table import AT_ONCE, Block, add, add_word, empty_block, find_all, find_words

_BITS = LETTER_BITS[2]
_ENOUGH_WORDS = 4  # A shorter text is only part of a vote: one word can be one training user's habit.
_FEWEST_STANDARD = 3  # Words, for a text to be called standard Arabic.
_PLAIN = 2.5  # A vote's weight grows from even odds of dialect up to these log-odds.
_SURELY_ARABIC = 1.0, 1.5  # By script, the log-odds of Arabic from which that weight grows likewise.
_PRIOR_FADE = 0.3  # Plain dialect leans this much less on the prior than a tweet that shows none.


class Table(NamedTuple):
    words: NDArray[np.uint32]  # The three indexes.
    pairs: NDArray[np.uint32]
    grams: NDArray[np.uint32]
    rows: NDArray[np.int8]
    scales: NDArray[np.float32]
    priors: NDArray[np.float32]
    biases: NDArray[np.float32]


@inlined
def _ramp(odds: float) -> float:
    return min(max(odds / _PLAIN, 0.0), 1.0)


@inlined
def _judge(
    sums: NDArray, counts: NDArray, width: int, biases: NDArray, passed: bool, voting: NDArray
) -> tuple:
    """A tweet's category, its vote's weight and its log-odds of dialect. Marks the scripts that vote."""
    arabic, latin, with_formulas = counts[ARABIC], counts[LATIN], counts[ARABIC] + counts[FORMULA]
    both, each = (
        sums[ARABIC, width + LANGUAGE] + sums[FORMULA, width + LANGUAGE],
        HEAD_UNIT * share(with_formulas),
    )
    language = both * each + biases[layout.ARABIC_BIAS] if passed else layout.CLOSED
    dialect = (sums[ARABIC, width + DIALECT] + sums[FORMULA, width + DIALECT]) * each + biases[
        layout.DIALECT_BIAS
    ]
    arabizi = sums[LATIN, width + LANGUAGE] * HEAD_UNIT * share(latin) + biases[layout.LATIN_BIAS]
    foreign = arabic > 0 and language < 0
    voting[ARABIC] = not foreign
    voting[LATIN] = arabizi > _SURELY_ARABIC[LATIN] and latin > max(1, arabic * foreign)
    weight = _ramp(min(dialect, language - _SURELY_ARABIC[ARABIC])) if arabic and not foreign else 0.0
    if voting[LATIN]:
        weight = max(weight, _ramp(arabizi - _SURELY_ARABIC[LATIN]))
    if weight:
        words = arabic * voting[ARABIC] + latin * voting[LATIN]
        return Category.DIALECT, weight * min(words / _ENOUGH_WORDS, 1.0), dialect
    if foreign:
        return Category.OTHER_LANGUAGE, 0.0, dialect
    if arabic and dialect <= 0 and with_formulas >= _FEWEST_STANDARD:
        return Category.STANDARD, 0.0, dialect
    return Category.TOO_LITTLE if counts[-1] else Category.NO_ARABIC, 0.0, dialect


@kernel
def score_words(words: tuple, passed: NDArray | None, parts: tuple) -> tuple:
    """The tweets' values, votes, evidence, categories and probabilities of standard Arabic.

    `words` are the first five columns of `Words`, and `parts` those of a `Table`, since Numba takes plain
    tuples the quickest. `passed` says which tweets the word lists take for Arabic, if the model needs them.
    """
    table, count = Table(*parts), len(words[0]) - 1
    shape = count, len(table.priors)
    results = (
        np.empty(shape, np.float32),
        np.empty(shape, np.float32),
        np.empty(count, np.float32),
        np.empty(count, np.uint8),
        np.zeros(count, np.float32),
    )
    sums = np.empty((layout.ROLES, table.rows.shape[1]), np.float32)
    counts = np.empty(layout.ROLES + 1, np.int64)  # Words by role, and last those in Arabic script.
    voting, pair_rows = np.empty(2, np.float32), np.empty(AT_ONCE, np.int32)
    _score(words, passed, table, sums, counts, voting, empty_block(), pair_rows, results)
    return results


@in_place
def _score(
    words: tuple,
    passed: NDArray | None,
    table: Table,
    sums: NDArray,
    counts: NDArray,
    voting: NDArray,
    block: Block,
    pair_rows: NDArray,
    results: tuple,
) -> None:
    firsts, bounds, letters, keys, alphabets = words
    values, votes, evidence, categories, standard = results
    rows, scales, priors, width = table.rows, table.scales, table.priors, len(table.priors)
    for tweet in range(len(values)):
        sums[:] = 0
        counts[:] = before = 0
        for word in range(firsts[tweet], firsts[tweet + 1]):
            slot = word % AT_ONCE
            if slot == 0:
                ahead = find_words(words, word, _BITS, table.words, table.grams, rows, block)
                for at in range(ahead):
                    block.hashes[at] = pair_key(keys[word + at - 1], keys[word + at])
                find_all(table.pairs, block.hashes, ahead, rows, pair_rows)
            first_letter = letters[bounds[word]]
            script = LATIN if first_letter >= FIRST_LATIN else ARABIC
            role = max(script, rows[block.words[slot], width + ROLE])
            if role < FORMULA and is_laughter(first_letter, alphabets[word]):
                role = PLACE if script == LATIN else FORMULA
            counts[role] += 1
            counts[-1] += script == ARABIC
            add_word(sums, role, rows, scales, block, slot)
            if word > firsts[tweet]:
                add(sums, max(role, before), rows, pair_rows[slot], scales[pair_rows[slot]])
            before = role
        category, weight, dialect = _judge(
            sums, counts, width, table.biases, True if passed is None else passed[tweet], voting
        )
        categories[tweet], evidence[tweet] = category, weight
        if category == Category.STANDARD:
            standard[tweet] = 1 / (1 + np.exp(dialect))
        each, prior = share(firsts[tweet + 1] - firsts[tweet]), np.float32(1 - _PRIOR_FADE * weight)
        voter = share(int(counts[ARABIC] * voting[ARABIC] + counts[LATIN] * voting[LATIN]))
        for label in range(width):
            own, borrowed = sums[ARABIC, label], sums[LATIN, label]
            whole = (own + borrowed + sums[FORMULA, label] + sums[PLACE, label]) * each
            values[tweet, label] = whole + prior * priors[label]
            votes[tweet, label] = (
                (own * voting[ARABIC] + borrowed * voting[LATIN]) * voter if weight else whole
            )
