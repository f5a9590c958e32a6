import pytest

from lahjat.models.inputs.labels import canonical, labels_at, most_specific


@pytest.mark.parametrize(
    ("label", "spellings"),
    [
        ("United_Arab_Emirates", ["UAE", "ae", " united arab emirates ", "U.A.E."]),
        ("Saudi_Arabia", ["SA", "saudi-arabia", "RIY", "jed"]),
        ("Palestine", ["PL", "PS", "JER"]),
        ("Egypt", ["egypt", "EG", "CAI", "Ｅｇｙｐｔ"]),
        ("Levant", ["levantine", "levant"]),
        ("Maghreb", ["maghrebi", "magreb"]),
        ("Gulf of Aden", ["gulf_of_aden"]),
        ("eg_Cairo", ["eg_Cairo", "EG_Cairo"]),
        ("MSA", ["msa"]),
        ("my Own-label", ["my Own-label "]),
    ],
)
def test_spellings_come_to_one(label, spellings):
    assert set(map(canonical, spellings)) == {label}


def test_labels_rise_to_a_level_and_never_sink():
    labels = ["ye_Aden", "Sudan", "Gulf", "MSA", ""]
    assert labels_at(labels, "province") == ["ye_Aden", "", "", "MSA", ""]
    assert labels_at(labels, "country") == ["Yemen", "Sudan", "", "MSA", ""]
    assert labels_at(labels, "region") == ["Gulf of Aden", "Nile Basin", "Gulf", "MSA", ""]


def test_the_finest_place_is_the_gold_label():
    assert most_specific("gulf", "iq_Basra", "Iraq") == "iq_Basra"
    assert most_specific("Basra", "IQ") == "Iraq"
    assert most_specific("", "formal", "positive") == "formal"
