"""`python -m bench.recipes`: the papers' methods, trained and scored on NADI 2020."""

import json
import os
import re
import sys
import time
from collections.abc import Callable, Mapping
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import cyclopts
import numpy as np

from lahjat.models import LahjatError, Tweets, read_tweets, score_labels, train_model
from lahjat.models.recipes import recipe_named
from lahjat.models.text.language import is_arabic
from lahjat.models.text.words import normalise, split_words

_ROOT = Path(__file__).parents[1]
_TABLE = re.compile(r"(?<=<!-- recipes -->\n).*(?=<!-- /recipes -->)", re.DOTALL)
_VECTORS = {"size": 100, "epochs": 5, "seed": 1}
_SKIP_GRAM, _SUBWORD = "skip-gram", "subword"
_TRAIN, _DEV = "nadi2020/train_labeled.tsv", "nadi2020/dev_labeled.tsv"
_UNLABELLED = "nadi2020/test_unlabeled.tsv", "unlabelled/*.tsv", "more/unlabelled/*"
_ALL_OTHER = (  # Only their text is used, never a label.
    *_UNLABELLED,
    "nadi2021/*.tsv",
    "nadi2023/*.tsv",
    "qadi-sample/*.csv",
    "arsarcasm-v2/*.csv",
    "timelines/pan17-train.tsv",
    *(f"more/{kind}/*" for kind in ("countries", "regions", "standard")),
)


@dataclass(frozen=True)
class Row:
    recipe: str
    smaller: Mapping[str, int] = field(default_factory=dict)  # The options that a small machine forces.
    vectors: str | None = None
    paper: float | None = None  # Balaji and Bharathi (2020), table 2.
    rounds: tuple[float, ...] = ()
    all_text: bool = False  # Whether self-training draws on the other corpora too.


_LSTM = {"lstm_size": 128, "epochs": 4}
_LETTERS = {"char_embed": 16, "filters": 32}
ROWS = {
    "fast": Row("fast"),
    "mawdoo3": Row("mawdoo3"),
    "fasttext": Row("fasttext", {"epochs": 8}),
    "sepcnn": Row("sepcnn", {"epochs": 4}, _SKIP_GRAM),
    "lstm": Row("lstm", _LSTM, _SKIP_GRAM),
    "bilstm": Row("bilstm", _LSTM, _SKIP_GRAM),
    "lstm-fasttext": Row("lstm-fasttext", _LSTM, _SUBWORD),
    "char-cnn": Row("char-cnn", {"char_embed": 16, "epochs": 4}),
    "char-cnn-lstm": Row("char-cnn-lstm", _LETTERS | _LSTM, _SKIP_GRAM),
    "char-word-cnn": Row("char-word-cnn", _LETTERS | _LSTM | {"filters": 16, "lstm_size": 64}, _SKIP_GRAM),
    "tfidf": Row("tfidf", paper=15.22),
    "aravec-head": Row("aravec-head", {}, _SKIP_GRAM, 11.59),
    "bert-head": Row("bert-head", {"layers": 3, "tokens": 32}, paper=11.75),
    "fasttext-head": Row("fasttext-head", {}, _SUBWORD, 18.90),
    "self-trained": Row("fasttext-head", {}, _SUBWORD, 22.32, rounds=(1, 5, 10)),
    "self-trained-all": Row("fasttext-head", {}, _SUBWORD, 22.32, rounds=(1, 5, 10), all_text=True),
}


@dataclass(frozen=True)
class Run:
    data: Path
    work: Path
    threads: int
    tweets: int | None

    def corpus(self, row: Row) -> tuple[Tweets, list[str], Tweets]:
        """The training tweets, the unlabelled texts and the dev tweets. No dev text is in the first two."""
        train, dev = self._read(_TRAIN), self._read(_DEV)
        barred = set(normalise(dev.texts))
        train = train.take(at for at, text in enumerate(normalise(train.texts)) if text not in barred)
        return train, self._texts(*(_ALL_OTHER if row.all_text else _UNLABELLED)), dev

    def _texts(self, *patterns: str) -> list[str]:
        barred = {"", *normalise(self._read(_DEV).texts)}
        return [text for text in normalise(self._read(*patterns).texts) if text not in barred]

    def _read(self, *patterns: str) -> Tweets:
        files = [file for name in patterns for file in sorted(self.data.glob(name)) or [self.data / name]]
        tweets = Tweets.join(read_tweets(files))
        return tweets.take(sorted(np.random.default_rng(0).permutation(len(tweets))[: self.tweets].tolist()))

    def make_vectors(self, kind: str) -> dict[str, float]:
        from gensim.models.fasttext import save_facebook_model

        from lahjat.models.recipes.neural.vector_sources import train_vectors

        texts, file = set(self._texts(_TRAIN, *_ALL_OTHER)), str(self.work / f"{kind}.bin")
        began = time.process_time()
        model = train_vectors(texts, subwords=kind == _SUBWORD, **_VECTORS)
        seconds = time.process_time() - began
        if kind == _SUBWORD:
            save_facebook_model(model, file)
        else:
            model.wv.save_word2vec_format(file, binary=True)
        return {"seconds": seconds, "texts": len(texts), "words": model.corpus_total_words}

    def measure(self, name: str) -> dict[str, float]:
        """It leaves the dev predictions in the work folder, for `lahjat evaluate --score`."""
        row = ROWS[name]
        train, unlabelled, dev = self.corpus(row)
        options = {**row.smaller, **({"vectors": self.work / f"{row.vectors}.bin"} if row.vectors else {})}
        recipe_named(row.recipe)  # Importing its libraries is no part of training.
        began = time.process_time()
        model = train_model(
            train, recipe=row.recipe, options=options, unlabelled=unlabelled, rounds=row.rounds
        )
        trained = time.process_time()
        best = model.score_all(dev).values.argmax(axis=1)
        rate = len(dev) / (time.process_time() - trained)
        guesses = np.where(is_arabic(split_words(dev.texts)), np.array(model.card.labels)[best], "").tolist()
        (self.work / f"{name}.txt").write_text("".join(f"{label}\n" for label in guesses))
        figures = score_labels(dev.labels, guesses, "country")
        return {"macro_f1": figures["macro_f1"], "seconds": trained - began, "rate": rate}

    def kept(self, name: str) -> dict[str, Any] | None:
        """An earlier result, if it was got with the same settings."""
        file = self.work / f"{name}.json"
        result = json.loads(file.read_text()) if file.exists() else None
        return result if result and result["settings"] == self._settings(name) else None

    def keep(self, name: str, job: Callable[[Any], dict[str, float]], argument: object) -> None:
        """In a new process, so that no job gains from what another has loaded."""
        print(f"{name}:", end=" ", file=sys.stderr, flush=True)
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            result = process.submit(job, argument).result()
        print(", ".join(f"{key} {value:,.2f}" for key, value in result.items()), file=sys.stderr)
        (self.work / f"{name}.json").write_text(json.dumps(result | {"settings": self._settings(name)}))

    def _settings(self, name: str) -> str:
        return repr((ROWS.get(name), _VECTORS, self.tweets, self.threads))


def table(run: Run, earlier: str = "") -> str:
    """A row or line without a result here stays as it is in the `earlier` table."""
    lines = [
        "| Recipe | Macro-F1 | Paper | Training, s | Tweets a second | Cut down to |",
        "|---|--:|--:|--:|--:|---|",
    ]
    for name, row in ROWS.items():
        title = f"`{row.recipe}`" + ", self-trained" * bool(row.rounds) + " on all text" * row.all_text
        paper = f"{row.paper:.2f}" if row.paper else ""
        cells = f"not run | {paper} | | "
        if result := run.kept(name):
            cells = f"{result['macro_f1']:.2f} | {paper} | {result['seconds']:,.0f} | {result['rate']:,.0f} "
        cuts = [f"`{option}={value}`" for option, value in row.smaller.items()]
        cuts += [f"own {row.vectors} vectors"] if row.vectors else []
        stays = None if result else re.search(rf"^\| {re.escape(title)} \|.*", earlier, re.MULTILINE)
        lines.append(stays[0] if stays else f"| {title} | {cells}| {', '.join(cuts)} |")
    lines += ["", f"Threads: {run.threads}."]
    for kind in _SKIP_GRAM, _SUBWORD:
        if result := run.kept(kind):
            lines.append(
                f"The {kind} vectors (`embed_size={_VECTORS['size']}`, `vector_epochs={_VECTORS['epochs']}`, "
                f"{result['texts']:,} distinct texts, {result['words'] / 1e6:.1f} million words) "
                f"took {result['seconds']:,.0f} s more, once."
            )
        else:
            lines += re.findall(rf"^The {kind} vectors .*", earlier, re.MULTILINE)
    return "\n".join(lines) + "\n"


def compare(
    data: Path,
    *,
    only: tuple[str, ...] = (),
    threads: int = 1,
    work: Path = _ROOT / "build/recipes",
    tweets: int | None = None,
) -> None:
    """Train each recipe on NADI 2020, score its dev set, and write the table into docs/recipes.md.

    Parameters
    ----------
    data
        Holds the corpora, laid out as docs/training.md says.
    only
        A row to run, even if it has a result: its recipe, self-trained or self-trained-all. May be repeated.
    threads
        For PyTorch and the linear algebra. Word vectors always train on one.
    work
        Keeps the results, predictions and word vectors, so that a stopped run goes on where it was.
    tweets
        For a trial: read only so many of each kind, and print the table without writing it.
    """
    if unknown := set(only) - set(ROWS):
        raise LahjatError(f"--only {min(unknown)} names no row. Choose from: {', '.join(ROWS)}.")
    for library in "OMP", "OPENBLAS", "MKL", "RAYON":
        os.environ[f"{library}_NUM_THREADS"] = str(threads)
    run = Run(data, work / f"trial-{tweets}" if tweets else work, threads, tweets)
    run.work.mkdir(parents=True, exist_ok=True)
    for name in only or [name for name in ROWS if not run.kept(name)]:
        if (kind := ROWS[name].vectors) and not (run.kept(kind) and (run.work / f"{kind}.bin").exists()):
            run.keep(kind, run.make_vectors, kind)
        run.keep(name, run.measure, name)
    page = _ROOT / "docs/recipes.md"
    text = "" if tweets else page.read_text("utf-8")
    print(new := table(run, "".join(_TABLE.findall(text))))
    if text:
        page.write_text(_TABLE.sub(new, text), "utf-8")


if __name__ == "__main__":
    try:
        cyclopts.run(compare)
    except LahjatError as error:
        sys.exit(f"recipes: {error}")
