import math

import numpy as np
import pytest

from lahjat.models import Kind, LahjatError, Rule, RuleSettings, Tagger
from lahjat.models.voting.decision import exp
from tests.models.voting.spelled import RULES, Spelled, batch, distinct, run


def test_weights_fall_from_six_to_one_with_the_cube_root_of_the_count():
    assert Rule(Spelled().card, RuleSettings()).label_weights.tolist() == [6, 2, 1, 4]


def test_one_vote_for_a_rare_country_outweighs_five_for_the_commonest():
    events, (record,) = run(["Sa=1"] * 5 + ["Dj=1"], rule="weighted")
    assert events == [("Saudi_Arabia", 1), ("Djibouti", 6)]
    assert record["top"] == {"Djibouti": 0.5455, "Saudi_Arabia": 0.4545}


@pytest.mark.parametrize(
    ("kind", "options", "share"),
    [
        (Kind.RETWEET, {}, 8 / 10),
        (Kind.UNAVAILABLE, {}, 1 / 3),
        (Kind.RETWEET, {"retweet_weight": 6}, 6 / 8),
        (Kind.UNAVAILABLE, {"unavailable_weight": 3}, 3 / 5),
    ],
)
def test_retweets_and_lost_tweets_have_weights_of_their_own(kind, options, share):
    _, (record,) = run(batch(["Su=1", "Eg=1"], kinds=[kind, Kind.TWEET]), rule="weighted", **options)
    assert record["top"]["Sudan"] == pytest.approx(share, abs=1e-4)


@pytest.mark.parametrize(
    ("saudi", "other", "label"), [(3, 1, "Saudi_Arabia"), (74, 26, "Sudan"), (1, 0, "Saudi_Arabia")]
)
def test_saudi_arabia_needs_three_quarters_under_the_threshold_rule(saudi, other, label):
    texts = ["Sa=1"] * saudi + ["Su=1"] * other
    assert run(texts, rule="threshold")[1][0]["label"] == label
    assert run(texts, rule="majority")[1][0]["label"] == "Saudi_Arabia"


@pytest.mark.parametrize("texts", [["Su=1", "Eg=1"], ["Eg=1", "Su=1"]])
def test_a_tie_does_not_depend_on_the_order_of_the_votes(texts):
    assert run(texts, rule="majority")[1][0]["label"] == "Egypt"


def test_under_the_papers_rules_all_arabic_votes_and_so_does_a_copy():
    _, (record,) = run(["standard Su=1", "standard Su=1", "Eg=1"], rule="majority")
    assert (record["label"], record["voted"], record["copies"]) == ("Sudan", 3, 0)


def test_the_label_is_the_finest_place_that_is_sure():
    events, (record,) = run(["Eg=1 Su=1", "Eg=1 Su=1 too", "Eg=3"])
    assert events == [("Nile Basin", 2), ("Egypt", 3)]
    assert (record["level"], record["region"]) == ("country", "Nile Basin")
    assert record["confidence"] == pytest.approx(math.exp(5) / (math.exp(5) + math.exp(2) + 2), abs=1e-4)


def test_a_record_describes_its_label_or_else_the_leading_one():
    (region,), (undecided,) = run(["Eg=3.5 Su=3"])[1], run(["Eg=0.5"])[1]
    assert (region["label"], region["level"], region["leading"]) == ("Nile Basin", "region", "Egypt")
    assert region["confidence"] == region["region_confidence"] > 0.9 > region["top"]["Egypt"]
    assert (undecided["label"], undecided["level"], undecided["leading"]) == (None, None, "Egypt")
    assert undecided["confidence"] == undecided["top"]["Egypt"]


def test_a_label_holds_until_it_has_clearly_lost_its_support():
    assert run(["Eg=6", "Su=5.5"])[0] == [("Egypt", 1)]
    assert run(["Eg=6", "Su=5.5"], switch_margin=0)[0] == [("Egypt", 1), ("Nile Basin", 2)]
    assert run(["Eg=6", "Su=6.5"])[0] == [("Egypt", 1), ("Nile Basin", 2)]
    assert run(["Eg=6", "Su=9"])[0] == [("Egypt", 1), ("Sudan", 2)]


def test_a_label_does_not_flicker_at_the_threshold():
    texts = ["Eg=2.6", *(f"Eg={(-1) ** (n + 1) * 0.5} {n}" for n in range(50))]
    assert run(texts)[0] == [("Egypt", 1)]


def test_a_withdrawn_label_is_undecided_in_events_and_null_in_records():
    tagger = Tagger(Spelled())
    _, (_, event) = tagger.changes(batch(["Eg=6", "Sa=6.5"], times=[5, 7]))
    assert event.items() >= {"label": "Undecided", "level": None, "region": None, "confidence": 0}.items()
    (record,) = tagger.records()
    assert (record["label"], record["leading"], record["seq"], record["time"]) == (None, "Saudi_Arabia", 2, 7)
    ((_, event),) = tagger.changes(batch(["Sa=4"]))
    assert (event["label"], event["previous"], event["seq"]) == ("Saudi_Arabia", "Undecided", 3)


def test_a_clear_rival_replaces_a_label_however_low_the_least_confidence():
    assert run(["Eg=6", "Sa=7.5"], min_confidence=0.3)[0] == [("Egypt", 1), ("Saudi_Arabia", 2)]


def test_standard_arabic_gives_no_place_however_much_there_is():
    events, (record,) = run(distinct("standard Dj=5", 1000))
    assert [label for label, _ in events] == ["MSA"]
    assert (record["level"], record["leading"], record["region"]) == ("standard", "Djibouti", None)
    assert (record["confidence"], record["standard"], record["voted"]) == (1, 1000, 0)


def test_a_user_who_turns_to_dialect_is_no_longer_msa():
    events, _ = run([*distinct("standard", 20), *distinct("Eg=0.1", 10)])
    assert [label for label, _ in events] == ["MSA", "Undecided"]


def test_tweets_without_a_vote_only_guess_at_the_leading_label():
    events, (record,) = run(distinct("hello Su=9", 100))
    assert (events, record["leading"], record["too_little"]) == ([], "Sudan", 100)
    (mixed,), (alone,) = run(["hello Su=9", "Eg=1"])[1], run(["Eg=1"])[1]
    assert (mixed["leading"], mixed["top"]) == ("Sudan", alone["top"])


def test_priors_move_only_the_forced_choice_and_give_way_to_fitted_shares():
    plain, prior, adapted = (
        run(["Su=0.5"], Spelled(**numbers))[1][0]
        for numbers in ({}, {"priors": (0, 2, 0, 0)}, {"priors": (0, 2, 0, 0), "shares": (0.25,) * 4})
    )
    assert [one["leading"] for one in (plain, prior, adapted)] == ["Sudan", "Egypt", "Sudan"]
    assert (prior["label"], prior["top"]) == (plain["label"], plain["top"])


def test_level_country_announces_nothing_else():
    assert run([*distinct("standard", 20), "Eg=4 Su=4", "Eg=3"], level="country")[0] == [("Egypt", 22)]
    with pytest.raises(LahjatError, match="name no country"):
        run([], Spelled(("Gulf", "Levant")), level="country")


def test_a_retweet_weighs_a_fraction_and_one_alone_labels_no_one():
    events, (record,) = run(batch(["Eg=99"], kinds=[Kind.RETWEET]))
    assert (events, record["leading"], record["retweets"]) == ([], "Egypt", 1)
    assert run(batch(distinct("Eg=3", 9), kinds=[Kind.RETWEET] * 9))[0][-1] == ("Egypt", 4)


@pytest.mark.parametrize("rule", RULES)
def test_ignored_retweets_are_counted_but_cast_no_vote(rule):
    events, (record,) = run(
        batch(distinct("Eg=9", 9), kinds=[Kind.RETWEET] * 9), rule=rule, ignore_retweets=True
    )
    assert (events, record["retweets"], record["voted"], record["leading"]) == ([], 9, 0, None)


@pytest.mark.parametrize("rule", RULES)
def test_tweets_without_arabic_are_counted_but_cast_no_vote(rule):
    events, (record,) = run([""] * 500, rule=rule)
    assert (events, record["tweets"], record["not_arabic"]) == ([], 500, 500)
    assert (record["leading"], record["confidence"], record["top"]) == (None, None, {})


def test_a_prior_counts_once_and_labels_no_one_by_itself():
    model = Spelled(shares=(0.01, 0.04, 0.9, 0.05))
    events, (record,) = run(distinct("flat", 50), model)
    assert (events, record["leading"], record["confidence"]) == ([], "Saudi_Arabia", 0.9)
    assert run(["Sa=2"], model)[0] == [("Saudi_Arabia", 1)]


@pytest.mark.parametrize(
    ("labels", "text", "label", "level"),
    [
        (("Gulf", "Levant"), "Le=3", "Levant", "region"),
        (("eg_Aswan", "eg_Cairo", "sd_Khartoum", "sy_Homs"), "eg_C=5", "eg_Cairo", "province"),
        (("eg_Aswan", "eg_Cairo", "sd_Khartoum", "sy_Homs"), "eg=5", "Egypt", "country"),
        (("eg_Aswan", "eg_Cairo", "sd_Khartoum", "sy_Homs"), "eg=5 sd=5", "Nile Basin", "region"),
        (("eg_Aswan", "eg_Cairo"), "eg=5", None, None),
        (("Egypt", "MSA"), "MS=3", "MSA", "standard"),
        (("nile", "tigris"), "ti=3", "tigris", None),
    ],
)
def test_labels_need_not_be_countries(labels, text, label, level):
    _, (record,) = run([text], Spelled(labels))
    assert (record["label"], record["level"]) == (label, level)


def test_an_event_says_what_changed_and_which_tweet_did_it():
    tweets = batch(["Sa=1", "Su=1", "Su=1"], ids=["7", "8", "9"], times=[70, 80, 90])
    *_, (user, event) = Tagger(Spelled(), RuleSettings(rule="majority")).changes(tweets)
    assert user == "a"
    assert event == {
        **{"user": "a", "label": "Sudan", "level": "country", "iso": "SD", "region": "Nile Basin"},
        **{"confidence": 0.6667, "region_confidence": 0.6667, "previous": "Saudi_Arabia"},
        **{"tweets": 3, "seq": 2, "tweet_id": "9", "time": 90, "model": "spelled"},
    }


def test_the_history_has_every_event_as_arrays():
    tagger = Tagger(Spelled(), history=True)
    events = [event for text in ("Eg=4 Su=4", "Eg=3") for _, event in tagger.changes(batch([text]))]
    assert tagger.history().labels.tolist() == ["Nile Basin", "Egypt"]
    assert tagger.history().confidences.round(4).tolist() == [event["confidence"] for event in events]
    assert tagger.standings().labels.tolist() == ["Egypt"]


def test_the_portable_exponential_is_close_to_the_true_one():
    points = np.linspace(-12, 0, 50)
    assert [exp(x) for x in points] == pytest.approx(np.exp(points), rel=1e-4)


def test_a_setting_that_the_rule_does_not_use_gets_a_warning():
    (warning,) = RuleSettings(retweet_weight=2, min_confidence=0.9, ignore_retweets=True).warnings()
    assert "only rule weighted" in warning


def test_settings_stored_by_another_release_are_read():
    stored = {"rule": "weighted", "enter_margin": 2.25, "from_the_future": 1}
    assert RuleSettings.stored(stored) == RuleSettings(rule="weighted")
