"""`lahjat classify`"""

from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

from lahjat.models import (
    MIN_CONFIDENCE,
    Thresholds,
    load_model,
    prediction_fields,
    predictions,
    read_tweets,
    renamed,
    scored,
)
from lahjat.models import explain as explain_text

from .options import DEFAULT_READING, FileOptions, FormatOption, ModelOption, OutOption
from .output import open_rows, refuse_overwriting, shows_table

_COLUMNS = {"label": 20, "leading": 20, "confidence": 10, "reason": 14, "text": 0}


def classify(
    *files: Path,
    model: ModelOption = None,
    min_confidence: float = MIN_CONFIDENCE,
    scores: bool = False,
    explain: bool = False,
    keep_columns: bool = False,
    format: FormatOption = None,
    out: OutOption = None,
    json: bool = False,
    reading: FileOptions = DEFAULT_READING,
) -> None:
    """Label each tweet, in order. Standard Arabic is `MSA`, and a tweet without a label gets a reason.

    ```
    echo 'شلونك اليوم؟ شكو ماكو' | lahjat classify --explain
    lahjat classify tweets.csv --keep-columns --out labelled.csv
    ```

    Parameters
    ----------
    files
        Tables, JSON or plain lines. Without any, standard input.
    min_confidence
        The probability at which a country, or else a region, becomes a tweet's label.
    scores
        Add every label's probability.
    explain
        Add each word's pull toward the leading label.
    keep_columns
        Start each row with the input's own columns. One that has a name of ours becomes `input_NAME`.
    json
        Print JSON Lines on a terminal too.
    """
    Thresholds(min_confidence=min_confidence)  # Checks its range.
    refuse_overwriting(files, out)
    loaded = load_model(model)
    corpus = read_tweets(files or [Path("-")], reading, need=(), own=keep_columns)
    fields = prediction_fields(loaded.card.labels if scores else (), words=explain)
    if keep_columns:
        del fields["id"]
    taken = frozenset([*fields, *(["scores"] if scores else [])])
    columns = _COLUMNS | ({"scores": 0} if scores else {})
    with open_rows(columns, fields, format=format, out=out, json=json, own=keep_columns) as printer:
        for tweets, found in scored(loaded, corpus):
            rows: list[Any] = predictions(
                loaded, tweets, found, all_scores=scores, min_confidence=min_confidence
            )
            if explain:
                for row, text in zip(rows, tweets.texts, strict=True):
                    row["words"] = explain_text(loaded, text)
            if shows_table(format, out, json):
                rows = list(map(_with_text, rows, tweets.texts, strict=True))
            elif keep_columns:
                rows = [_after(own, row, taken) for own, row in zip(tweets.own, rows, strict=True)]
            printer.print(rows)


def _with_text(row: dict[str, Any], text: str) -> dict[str, Any]:
    pulls = " ".join(f"{word['word']} ({word['pull']:+.1f})" for word in row.get("words", ()))
    return row | {"text": pulls or text}


def _after(own: Mapping[str, Any], row: dict[str, Any], taken: frozenset[str]) -> dict[str, Any]:
    row.pop("id", None)
    return dict(zip(_names(tuple(own), taken), own.values(), strict=True)) | row


@lru_cache
def _names(own: tuple[str, ...], taken: frozenset[str]) -> list[str]:
    return list(map(renamed(own, taken).get, own, own, strict=True))
