import shutil
import subprocess
import sys
from zipfile import ZipFile

import pytest

import lahjat
from tests.examples import ROOT

FOLDERS = "models", "streams", "cli"


def test_the_wheel_holds_every_file_and_nothing_outside_lahjat(tmp_path):
    for folder in "lahjat", *FOLDERS:
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("__pycache__", ".*"))
    files = {path.relative_to(tmp_path) for folder in FOLDERS for path in (tmp_path / folder).rglob("*.*")}
    for name in "pyproject.toml", "README.md":
        shutil.copy(ROOT / name, tmp_path)
    subprocess.run([sys.executable, "-m", "build", "--wheel"], cwd=tmp_path, check=True, capture_output=True)
    with ZipFile(next((tmp_path / "dist").glob("*.whl"))) as wheel:
        packed = {name for name in wheel.namelist() if ".dist-info/" not in name}
    assert packed == {f"lahjat/{path}" for path in [*files, "__init__.py", "__init__.pyi", "py.typed"]}


def test_the_model_side_loads_no_streaming_library(tmp_path):
    code = """
import sys, lahjat, lahjat.models
[getattr(lahjat.models, name) for name in lahjat.models.__all__]
lahjat.tag_users([{"user": 1, "text": "x"}], model=lahjat.load_model())
print({"faust", "aiokafka", "redis", "torch"} & sys.modules.keys())
"""
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True) == "set()\n"


def test_users_are_tagged_from_any_iterable_of_any_shape():
    text = "ازيك يا باشا انا مش عارف اعمل ايه دلوقتي"
    tweets = iter([{"user": 42, "text": text + "\ud83d"}, {"user": {"id_str": "42"}, "full_text": text}])
    (record,) = lahjat.tag_users(tweets, rule="majority")
    assert (record["user"], record["label"], record["tweets"]) == ("42", "Egypt", 2)
    with pytest.raises(lahjat.LahjatError, match="index 0: The user is a floating-point"):
        lahjat.tag_users([{"user": 1e18, "text": text}])
    with pytest.raises(lahjat.LahjatError, match="nowhere is not a model folder"):
        lahjat.tag_users([], model="nowhere")
    with pytest.raises(lahjat.LahjatError, match="no rule 'plurality'"):
        lahjat.tag_users([], rule="plurality")


def test_many_texts_are_classified_as_each_is_alone():
    model, texts = lahjat.load_model(), ["شلونك اليوم", "hello", "بغيت نمشي دابا"]
    assert model.classify_many(iter(texts)) == list(map(model.classify, texts))
    assert model.classify_many([]) == []
    with pytest.raises(lahjat.LahjatError, match="must be a string"):
        model.classify_many(["a", None])
