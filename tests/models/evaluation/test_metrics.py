import numpy as np
import pytest
from sklearn.metrics import accuracy_score, precision_recall_fscore_support

from lahjat.models import LahjatError, score_labels
from lahjat.models.evaluation.coded import Coded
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
    *wanted, counts = precision_recall_fscore_support(gold, predicted, average=None, zero_division=0)
    assert list(figures["labels"]) == sorted({*gold, *predicted})
    got = [
        [own[name] for own in figures["labels"].values()] for name in ("precision", "recall", "f1", "count")
    ]
    np.testing.assert_allclose(got, [*(100 * np.array(wanted)), counts], atol=0.0051)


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
        (["CAI", "ALX", "MSA"], ["ALX", "ASW", "MSA"], None, "province", 33.33),
        (["CAI", "ALX", "MSA"], ["ALX", "Egypt", "MSA"], "country", "country", 100),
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


def test_madars_cities_are_not_folded_into_countries_unasked():
    with pytest.raises(LahjatError, match=r"MADAR's cities.*--level country"):
        score_labels(["CAI", "BEI"], ["Egypt", "Lebanon"])


def outcomes(right, groups=None):
    return Outcomes(Coded.of(["a"] * len(right)), Coded.of(np.where(right, "a", "b").tolist()), groups)


@pytest.mark.parametrize("count", [400, 40_000])
def test_intervals_repeat_and_span_the_binomial_standard_errors(count):
    right, margin = np.arange(count) < count / 2, 1.96 * 50 / count**0.5
    intervals = outcomes(right).intervals()
    assert intervals == outcomes(right).intervals()
    assert intervals["accuracy"] == pytest.approx([50 - margin, 50 + margin], abs=0.15 * margin)


def test_intervals_widen_when_tweets_share_users():
    by_user = outcomes(np.arange(400) < 200, np.arange(400) // 25).intervals()
    assert by_user["accuracy"] == pytest.approx([25, 75], abs=6.3)  # A user is 6.25 points.


def test_pairing_finds_a_small_gain_only_if_it_is_steady():
    rows = np.arange(1000)
    first, steady, elsewhere = outcomes(rows < 500), outcomes(rows < 515), outcomes(rows >= 485)
    gain = steady.against(first)["accuracy"]
    assert steady.intervals()["accuracy"][0] < 50
    assert (gain["difference"], gain["p"]) == (1.5, 0.002)
    assert gain["interval"] == pytest.approx([0.75, 2.25], abs=0.2)
    assert first.against(steady)["accuracy"]["interval"] == [-end for end in reversed(gain["interval"])]
    assert elsewhere.against(first)["accuracy"]["p"] == pytest.approx(0.63, abs=0.08)
    assert first.against(first)["macro_f1"] == {"difference": 0, "interval": [0, 0], "p": 1}


def test_calibration_error_weighs_each_bin_by_its_size():
    figures = calibration(np.array([1.0, 0.9, 0.95, 0.2]), np.array([1, 0, 1, 1]))
    assert figures["calibration_error"] == pytest.approx((0.85 + 0.8) / 4)
