"""`lahjat train`"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from lahjat.models import (
    Kind,
    LahjatError,
    ReadOptions,
    Tweets,
    check_destination,
    load_model,
    read_tweets,
    save_model,
    train_model,
)

from .options import DEFAULT_READING, FileOptions
from .output import note, progress_bars

_Files = Annotated[tuple[Path, ...], Parameter(consume_multiple=True)]


def train(
    *files: Path,
    out: Path,
    recipe: str = "fast",
    level: Annotated[Literal["country", "region", "province"] | None, Parameter(allow_config=False)] = None,
    base: Path | None = None,
    unlabelled: _Files = (),
    rounds: Annotated[tuple[float, ...], Parameter(consume_multiple=True)] = (1, 5, 10),
    standard: _Files = (),
    foreign: _Files = (),
    centre: _Files = (),
    exclude: _Files = (),
    option: tuple[str, ...] = (),
    calibration: Annotated[tuple[str, ...], Parameter(consume_multiple=True)] = (),
    notes: Path | None = None,
    reading: FileOptions = DEFAULT_READING,
) -> None:
    """Train a model on labelled tweets, and save it as a folder.

    ```
    lahjat train tweets.csv --out my-model
    lahjat train train.tsv --out provinces --level province --unlabelled more.tsv
    lahjat train collection.jsonl --label-from profile --base default --out my-model
    ```

    Parameters
    ----------
    files
        Tweets with labels, or with MADAR's user-label file beside them.
    out
        A new or empty folder, or a model's folder to replace.
    recipe
        fast, or one of the papers' methods, such as mawdoo3 or combined.
    level
        Without it, country; or region, if the labels go no finer.
    base
        A fast model to continue from: its folder, `default` or `open`.
    unlabelled
        More tweets, for self-training, and for word vectors.
    rounds
        The percentage of those that each round of self-training adds. 0 for no rounds.
    standard
        Tweets in Modern Standard Arabic, which the fast recipe learns to give no vote. In a file with
        labels, only those labelled MSA are used.
    foreign
        Texts in other languages. With English or French, the fast recipe reads Arabic in Latin letters.
    centre
        Ordinary tweets, on which the votes are centred. Use it when each label comes from another source.
    exclude
        Tweets to leave out wherever they appear, such as a test set's.
    option
        NAME=VALUE, for one of the recipe's own options. May be repeated.
    calibration
        NAME=VALUE, in place of the fitted sharpness, correlation, strays or neighbours; or a label's
        head start.
    notes
        Markdown to put on the model's card, such as the data's terms.
    """
    check_destination(out.expanduser())
    try:
        card_notes = notes.read_text("utf-8-sig") if notes else ""
    except (OSError, UnicodeError) as error:
        raise LahjatError(f"--notes {notes} cannot be read: {error}. Name a UTF-8 text file.") from None
    labelled = read_tweets(files or ["-"], reading, need=["label"])
    with progress_bars() as bars:
        task = bars.add_task("Reading", total=None)
        model = train_model(
            map(_own, labelled) if reading.label_from == "profile" else labelled,
            recipe=recipe,
            level=level,
            options=dict(pair.partition("=")[::2] for pair in option),
            calibration=dict(pair.partition("=")[::2] for pair in calibration),
            unlabelled=_texts(unlabelled, reading),
            rounds=[percent for percent in rounds if percent],
            standard=_texts(standard, reading, only={"", "MSA"}),
            foreign=_texts(foreign, reading),
            base=load_model(base) if base else None,
            centre=_texts(centre, reading),
            exclude=_texts(exclude, reading),
            sources=list(
                dict.fromkeys(file.name for file in (*files, *unlabelled, *standard, *foreign, *centre))
            ),
            progress=lambda step, done, total: bars.update(
                task, description=step, completed=done, total=total
            ),
        )
    save_model(model, out, card_notes)
    card = model.card
    for line in card.history:
        note(line)
    note(f"Saved {card.name} in {out}: {len(card.labels)} labels, from {sum(card.counts):,} tweets.")


def _own(tweets: Tweets) -> Tweets:
    """A profile says where its owner is from, not where those whom they retweet are."""
    return tweets.take(row for row, kind in enumerate(tweets.kinds) if kind != Kind.RETWEET)


def _texts(files: Sequence[Path], reading: ReadOptions, only: set[str] | None = None) -> Iterator[str]:
    for tweets in read_tweets(files, replace(reading, label_from="label")) if files else ():
        yield from (
            text for text, label in zip(tweets.texts, tweets.labels, strict=True) if not only or label in only
        )
