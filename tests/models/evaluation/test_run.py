import numpy as np
import pytest

from lahjat.models import (
    Calibration,
    Card,
    Kind,
    LahjatError,
    Model,
    RuleSettings,
    Scores,
    Tweets,
    evaluate_model,
)
from lahjat.models.evaluation.report import html_report

LABELS = "Egypt", "Iraq", "Sudan"


class Echo(Model):
    """Gives 90% to the label that a text names, and finds no evidence in any other."""

    def __init__(self, labels=LABELS):
        self.card = Card("echo", "echo", labels, (1, 9, 1), Calibration((0, 0, 0)))

    def score(self, tweets):
        named = np.equal.outer(list(tweets.texts), self.card.labels)
        return Scores(
            np.log(np.where(named, 0.9, 0.05), dtype=np.float32), named.any(axis=1).astype(np.float32)
        )


def corpus(*rows):
    """Each row is a user, a gold label and their texts."""
    users, labels, texts = zip(
        *((u, label, t) for u, label, texts in rows for t in texts.split()), strict=True
    )
    tweets = Tweets.of(texts)
    tweets.users, tweets.labels = users, labels
    return tweets


USERS = corpus(("a", "Egypt", "Sudan Egypt Egypt"), ("b", "Iraq", "Iraq"), ("c", "Sudan", "nothing"))


def test_tweets_and_users_are_scored_under_every_rule():
    figures = evaluate_model(Echo(), [USERS]).figures()
    assert list(figures["users"]) == ["evidence", "weighted", "threshold", "majority"]
    tweets, users = figures["tweets"], figures["users"]["majority"]
    assert (tweets["accuracy"], tweets["labelled"], tweets["calibration_error"]) == (60, 80, 0.15)
    assert tweets["confusion"] == {"Egypt": {"Egypt": 2, "Sudan": 1}, "Iraq": {"Iraq": 1}, "Sudan": {"": 1}}
    assert (users["count"], users["accuracy"], users["changes_per_user"]) == (3, 66.67, 0.333)
    assert users["accuracy_by_tweets_seen"][0::2] == [[1, 33.33], [3, 66.67]]


def test_an_undecided_user_counts_as_their_leading_label():
    users = evaluate_model(
        Echo(), [corpus(("a", "Egypt", "nothing Egypt"))], settings=RuleSettings(enter_margin=9)
    )
    figures = users.figures()["users"]["evidence"]
    assert (figures["accuracy"], figures["labelled"], figures["calibration_error"]) == (100, 0, None)


def test_a_regions_confidence_is_the_sum_of_its_countries():
    figures = evaluate_model(Echo(), [corpus(("", "Egypt", "Sudan"))], level="region").figures()
    assert figures["tweets"]["calibration"] == [{"count": 1, "confidence": 0.95, "right": 1}]
    assert figures["users"] == {}


def test_an_erased_user_is_not_scored():
    notice = corpus(("a", "", "-"))
    notice.kinds = [Kind.ERASE]
    figures = evaluate_model(Echo(), [USERS, notice]).figures()
    assert (figures["tweets"]["count"], figures["users"]["evidence"]["count"]) == (5, 2)


def test_a_model_that_scores_whole_users_adds_a_row():
    class Combining(Echo):
        def score_users(self, tweets):
            return ["c", "b", "a"], self.score(Tweets.of(["Sudan", "Iraq", "Egypt"]))

    evaluation = evaluate_model(Combining(), [USERS])
    assert evaluation.figures()["users"]["combined"]["accuracy"] == 100
    assert evaluation.submission("combined") == ["Egypt", "Iraq", "Sudan"]


def test_a_submission_follows_the_given_order_and_has_no_blank():
    evaluation = evaluate_model(Echo(), [USERS])
    assert evaluation.submission("tweet") == ["Sudan", "Egypt", "Egypt", "Iraq", "Iraq"]
    assert evaluation.submission("majority", ["absent", "c", "a"]) == ["Iraq", "Iraq", "Egypt"]


@pytest.mark.parametrize(
    ("gold", "level", "message"),
    [
        ("eg_Cairo", "province", "model's labels only reach country"),
        ("Gulf", "country", "gold labels only reach region"),
        ("positive", None, "none in common"),
    ],
)
def test_labels_that_cannot_be_compared_are_refused(gold, level, message):
    with pytest.raises(LahjatError, match=message):
        evaluate_model(Echo(), [corpus(("a", gold, "Iraq"))], level=level)


def test_labels_and_file_names_stay_text_in_the_report():
    figures = evaluate_model(Echo(("<b>$x", "c", "d")), [corpus(("a", "<b>$x", "<b>$x c"))]).figures()
    page = html_report(figures, ["<b>.tsv"], "evidence")
    assert "<b>" not in page
    assert "&lt;b&gt;$x" in page
    assert page.count("<svg") == 2
