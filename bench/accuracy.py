"""Train and score every model of the accuracy table, and put the table in docs/training.md.

python -m bench.accuracy DATA_DIR
"""

import re
from collections.abc import Iterator
from pathlib import Path

import cyclopts

from lahjat.models import Model, evaluate_model, load_model, read_tweets, train_model

PAGE = Path(__file__).parent.parent / "docs" / "training.md"
_TABLE = re.compile(r"(?<=<!-- accuracy -->\n).*?(?=<!-- /accuracy -->)", re.DOTALL)

NADI_TRAIN, NADI_DEV = "nadi2020/train_labeled.tsv", "nadi2020/dev_labeled.tsv"
GROUPS, PAN_TRAIN, PAN_DEV = (
    f"timelines/{name}.tsv" for name in ("nadi2020-dev-groups", "pan17-train", "pan17-dev")
)
UNLABELLED = "unlabelled/*.tsv", "nadi2020/test_unlabeled.tsv"
STANDARD = "arsarcasm-v2/training_data.csv"


class Data:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def read(self, *patterns: str):
        paths = [path for name in patterns for path in sorted(self.folder.glob(name)) or [self.folder / name]]
        return read_tweets(paths)

    def texts(self, *patterns: str, label: str | None = None) -> list[str]:
        pairs = (zip(tweets.texts, tweets.labels, strict=True) for tweets in self.read(*patterns))
        return [text for batch in pairs for text, own in batch if label in (None, own)]

    def train(self, *patterns: str, **settings) -> Model:
        return train_model(self.read(*patterns), exclude=self.texts(NADI_DEV), **settings)

    def figures(self, model: Model, name: str) -> dict:
        return evaluate_model(model, self.read(name)).figures()


def with_interval(figures: dict, measure: str) -> str:
    low, high = figures["intervals"][measure]
    return f"{figures[measure]:.1f} ({low:.1f}–{high:.1f})"


def rows(data: Data) -> Iterator[tuple[str, str, str, str]]:
    """What is measured, the model, what it was trained on, and the figure."""

    def per_tweet(model: Model) -> str:
        return with_interval(data.figures(model, NADI_DEV)["tweets"], "macro_f1")

    built_in, nadi = ("default", "see its card"), "NADI 2020 train"
    unlabelled = data.texts(*UNLABELLED)
    measure = "NADI 2020 dev, country, macro-F1 per tweet"
    yield measure, "`mawdoo3`", nadi, per_tweet(data.train(NADI_TRAIN, recipe="mawdoo3"))
    yield measure, "`fast`", nadi, per_tweet(data.train(NADI_TRAIN))
    yield measure, "`fast`", f"{nadi}, unlabelled", per_tweet(data.train(NADI_TRAIN, unlabelled=unlabelled))
    default = load_model()
    yield measure, *built_in, per_tweet(default)

    measure, settings = "NADI 2020 dev, province, macro-F1 per tweet", {"level": "province", "rounds": ()}
    for names, files in (nadi, [NADI_TRAIN]), ("NADI 2020 and 2021 train", [NADI_TRAIN, "nadi2021/*.tsv"]):
        yield (
            measure,
            "`fast`",
            f"{names}, unlabelled",
            per_tweet(data.train(*files, unlabelled=unlabelled, **settings)),
        )

    groups, pan = (data.figures(default, name)["users"] for name in (GROUPS, PAN_DEV))
    for rule, figures in groups.items():
        yield (
            f"Groups, country, macro-F1 per user, rule `{rule}`",
            *built_in,
            with_interval(figures, "macro_f1"),
        )
    yield (
        "Groups, calibration error of users' `confidence`",
        *built_in,
        f"{groups['evidence']['calibration_error']:.3f}",
    )

    measure, streamed = "PAN dev, region, accuracy per user", pan["evidence"]
    yield measure, *built_in, with_interval(streamed, "accuracy")
    fast = data.figures(data.train(PAN_TRAIN, standard=data.texts(STANDARD, label="MSA")), PAN_DEV)["users"]
    yield (
        measure,
        "`fast`, streamed",
        "PAN train, ArSarcasm's MSA",
        with_interval(fast["evidence"], "accuracy"),
    )
    fast = data.figures(data.train(PAN_TRAIN), PAN_DEV)["users"]
    yield measure, "`fast`, streamed", "PAN train", with_interval(fast["evidence"], "accuracy")
    combined = data.figures(data.train(PAN_TRAIN, recipe="combined"), PAN_DEV)["users"]
    yield measure, "`combined`", "PAN train", with_interval(combined["combined"], "accuracy")
    yield (
        "PAN dev, calibration error of `region_confidence`",
        *built_in,
        f"{streamed['calibration_error']:.3f}",
    )
    yield "PAN dev, users labelled", *built_in, f"{streamed['labelled']:.1f}%"
    yield "PAN dev, later changes per user", *built_in, f"{streamed['changes_per_user']:.2f}"


def main(folder: Path) -> None:
    """FOLDER holds the corpora, laid out as docs/training.md says."""
    lines = ["| Measure | Model | Trained on | Figure |", "|---|---|---|--:|"]
    for row in rows(Data(folder)):
        lines.append(f"| {' | '.join(row)} |")
        print(lines[-1], flush=True)
    PAGE.write_text(_TABLE.sub(lambda _: "\n".join(lines) + "\n", PAGE.read_text("utf-8")), "utf-8")


if __name__ == "__main__":
    cyclopts.run(main)
