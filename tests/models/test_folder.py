import json

import numpy as np
import pytest

from lahjat.models import LahjatError, load_model, train_model
from lahjat.models.folder import save_model
from tests.models.made_up import made_up


@pytest.fixture
def model():
    return train_model(made_up(5))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"featuriser": 9}, "has featuriser 9.*Upgrade"),
        ({"lahjat_format": 3}, "has format 3.*Upgrade"),
        ({"recipe": "future"}, "no recipe 'future'"),
        ({"labels": ["Egypt"]}, "two or more labels"),
        ({"labels": ["Iraq", "Egypt", "Morocco"]}, "sorted"),
        ({"labels": [1, 2, 3]}, "labels"),
        ({"counts": [1]}, "a count and an offset"),
        ({"calibration": {}}, "lacks 'scale'"),
        ({"calibration": None}, "damaged"),
        ({"checksum": "0"}, "checksum"),
    ],
)
def test_wrong_facts_are_refused(model, tmp_path, change, message):
    save_model(model, tmp_path)
    facts = tmp_path / "model.json"
    facts.write_text(json.dumps(json.loads(facts.read_text()) | change))
    with pytest.raises(LahjatError, match=message):
        load_model(tmp_path)


@pytest.mark.parametrize("priors", [[0], [0, 0, 1e3]])
def test_wrong_priors_are_refused(model, tmp_path, priors):
    save_model(model, tmp_path)
    facts = json.loads((tmp_path / "model.json").read_text())
    facts["calibration"]["priors"] = priors
    (tmp_path / "model.json").write_text(json.dumps(facts))
    with pytest.raises(LahjatError, match="damaged"):
        load_model(tmp_path)


@pytest.mark.parametrize(
    ("name", "spoil", "message"),
    [
        ("rows", lambda rows: rows[:-1], "shape"),
        ("rows", lambda rows: rows[:, :2].copy(), "shape"),
        ("words", lambda keys: keys.astype(np.int64), "uint32 tensor 'words'"),
        ("rows", lambda rows: rows | 64, "unknown role"),
        ("scales", lambda scales: scales * np.nan, "not finite"),
    ],
)
def test_wrong_tensors_are_refused_even_with_a_true_checksum(model, tmp_path, name, spoil, message):
    model.tensors[name] = spoil(model.tensors[name])
    save_model(model, tmp_path)
    with pytest.raises(LahjatError, match=message):
        load_model(tmp_path)


@pytest.mark.parametrize("name", ["model.json", "weights.safetensors"])
def test_a_cut_or_missing_file_is_refused(model, tmp_path, name):
    save_model(model, tmp_path)
    (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[:-9])
    with pytest.raises(LahjatError, match="damaged"):
        load_model(tmp_path)
    (tmp_path / name).unlink()
    with pytest.raises(LahjatError, match=name):
        load_model(tmp_path)


@pytest.mark.parametrize("name", ["README.md", "model.json"])
def test_saving_spares_what_is_not_a_model(model, tmp_path, name):
    (tmp_path / name).write_text("{}")
    for place in tmp_path, tmp_path / name, tmp_path / name / "below":
        with pytest.raises(LahjatError, match="in use"):
            save_model(model, place)
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [(name, "{}")]


def test_saving_replaces_a_model_and_keeps_other_files(model, tmp_path):
    folder = tmp_path / "new" / "model"
    save_model(train_model(made_up(6)), folder)
    (folder / "mine.txt").touch()
    save_model(model, folder)
    assert load_model(folder).card == model.card
    assert {file.name for file in folder.iterdir()} == {
        "README.md",
        "model.json",
        "weights.safetensors",
        "mine.txt",
    }
