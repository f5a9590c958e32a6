import numpy as np
import pytest
from sklearn.metrics import accuracy_score, precision_recall_fscore_support

from lahjat.models import LahjatError, score_labels
from lahjat.models.evaluation.metrics import Outcomes, calibration


@pytest.mark.parametrize("seed", range(5))
def test_figures_are_scikit_learns_over_gold_labels_and_over_all(seed):
    random = np.random.default_rng(seed)
    gold, predicted = (random.choice(list(labels), 40).tolist() for labels in ("abcd", "abcef"))
    figures = score_labels(gold, predicted)
    for got, labels in (figures, sorted(set(gold))), (figures["madar"], None):
        wanted = precision_recall_fscore_support(
            gold, predicted, labels=labels, average="macro", zero_division=0
        )
        assert [got["precision"], got["recall"], got["macro_f1"], got["accuracy"]] == pytest.approx(
            100 * np.array([*wanted[:3], accuracy_score(gold, predicted)]), abs=0.0051
        )


def test_no_prediction_is_wrong_but_is_not_a_label():
    figures = score_labels(["Iraq", "Iraq"], ["Iraq", None])
    assert (figures["accuracy"], figures["macro_f1"], figures["madar"]["macro_f1"]) == (50, 66.67, 66.67)


@pytest.mark.parametrize(
    ("gold", "predicted", "asked", "level", "accuracy"),
    [
        (["eg_Cairo", "iq_Basra"], ["eg_Suez", "iq_Basra"], None, "province", 50),
        (["eg_Cairo", "iq_Basra"], ["Egypt", "Kuwait"], None, "country", 50),
        (["EG", "iraq"], ["eg_Suez", "kw_Jahra"], "province", "country", 50),
        (["Egypt", "Iraq"], ["Sudan", "Kuwait"], "region", "region", 100),
        (["Yemen", "Iraq"], ["Oman", "Kuwait"], "region", "region", 50),
        (["egypt", "gulf"], ["Sudan", "Yemen"], None, "region", 100),
        (["Gulf of Aden", "Gulf"], ["Yemen", "Yemen"], None, "region", 50),
        (["formal", "slang"], ["formal", "formal"], None, None, 50),
    ],
)
def test_both_sides_meet_at_one_level(gold, predicted, asked, level, accuracy):
    figures = score_labels(gold, predicted, asked)
    assert (figures["level"], figures["accuracy"]) == (level, accuracy)


@pytest.mark.parametrize(("gold", "predicted"), [([], []), (["a"], []), ([""], ["a"])])
def test_unpaired_labels_are_refused(gold, predicted):
    with pytest.raises(LahjatError, match="gold labels for"):
        score_labels(gold, predicted)


def test_intervals_repeat_and_widen_when_tweets_share_users():
    gold, predicted = ["a"] * 400, ["a"] * 200 + ["b"] * 200
    alone = Outcomes(gold, predicted).intervals()
    assert alone == Outcomes(gold, predicted).intervals()
    assert alone["accuracy"] == pytest.approx([45.1, 54.9], abs=0.7)  # 1.96 binomial standard errors.
    by_user = Outcomes(gold, predicted, [str(row // 25) for row in range(400)]).intervals()
    assert by_user["accuracy"] == pytest.approx([25, 75], abs=3)


def test_calibration_error_weighs_each_bin_by_its_size():
    figures = calibration(np.array([1.0, 0.9, 0.95, 0.2]), np.array([1, 0, 1, 1]))
    assert figures["calibration_error"] == pytest.approx((0.85 + 0.8) / 4)
