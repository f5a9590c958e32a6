"""`lahjat evaluate`"""

import sys
from pathlib import Path
from typing import Literal

from lahjat.models import LahjatError, evaluate_model, html_report, load_model, read_tweets, summary

from .options import DEFAULT_READING, DEFAULT_RULE, FileOptions, ModelOption, RuleOptions
from .output import Rows, note, print_json_lines, printable, progress_bars


def evaluate(
    *files: Path,
    model: ModelOption = None,
    level: Literal["country", "region", "province"] | None = None,
    json: bool = False,
    report: Path | None = None,
    predictions: Path | None = None,
    per: Literal["tweet", "user", "combined"] | None = None,
    rule: RuleOptions = DEFAULT_RULE,
    reading: FileOptions = DEFAULT_READING,
) -> None:
    """Score a model against gold labels: per tweet, and per user under every rule.

    ```
    lahjat evaluate dev.tsv --level country --report report.html
    lahjat evaluate test-tweets.tsv test-users.tsv --predictions submission.txt
    ```

    Parameters
    ----------
    files
        Tweets with gold labels, or with MADAR's user-label file beside them.
    level
        Without it, the finest level that both the model and the gold labels reach.
    json
        Print JSON on a terminal too.
    report
        Write an HTML page with the confusion matrix, accuracy against tweets seen, and calibration.
    predictions
        Write one label a line, as shared tasks ask. The files then need no gold labels.
    per
        What a line of predictions is for: a tweet, a user under --rule, or a user's tweets as one
        document. Without it, a user if the tweets name users.
    """
    for path in filter(None, (report, predictions)):
        _check_output(path, files)
    corpus = read_tweets(files or ["-"], reading, need=[] if predictions and not report else ["label"])
    loaded = load_model(model)
    with progress_bars() as bars:
        task = bars.add_task("Tweets", total=None)
        evaluation = evaluate_model(
            loaded,
            corpus,
            level=level,
            settings=rule,
            progress=lambda done, total: bars.update(task, completed=done, total=total),
        )
        figures = evaluation.figures()
    if predictions:
        per = per or ("user" if evaluation.users else "tweet")
        labels = evaluation.submission(rule.rule if per == "user" else per, corpus.users)
        _write(predictions, "".join(f"{label}\n" for label in labels))
        each = "tweet" if per == "tweet" else "user"
        note(f"Wrote {len(labels):,} labels to {predictions}, one for each {each}.")
        if per != "tweet" and (absent := len(corpus.users.keys() - set(evaluation.authors))):
            note(f"{absent:,} of those users have no tweets, and got the commonest training label.")
    if report:
        _write(report, html_report(figures, (file.name for file in files), rule.rule))
    if not figures["tweets"]:
        return
    if json or not sys.stdout.isatty():
        print_json_lines([figures])
        return
    rows = summary(figures)
    print(
        printable(f"Model {figures['model']}, level {figures['level'] or 'as labelled'}. Intervals are 95%.")
    )
    Rows({name: max(len(name), *(len(row[name]) for row in rows)) for name in rows[0]}).print(rows)


def _check_output(path: Path, inputs: tuple[Path, ...]) -> None:
    if path.is_dir() or not path.parent.is_dir():
        raise LahjatError(f"{path} cannot be written. Name a file in a folder that exists.")
    if path.resolve() in map(Path.resolve, inputs):
        raise LahjatError(f"{path} is one of the input files, and would be lost. Name another file.")


def _write(path: Path, text: str) -> None:
    try:
        path.write_text(text, "utf-8")
    except OSError as error:
        raise LahjatError(f"{path} cannot be written: {error.strerror}. Name another file.") from None
