import json

import pytest

from lahjat.cli.app import app
from lahjat.models import SAMPLE, LahjatError, Tweets, read_tweets, score_labels


@pytest.fixture
def run(capfd):
    def run(*arguments):
        app(list(map(str, arguments)), exit_on_error=False)
        return [json.loads(line) for line in capfd.readouterr().out.splitlines()]

    return run


def test_figures_agree_with_what_classify_and_tag_print(run, tmp_path):
    tweets = Tweets.join(read_tweets([SAMPLE]))
    gold = dict(zip(tweets.users, tweets.labels, strict=True))
    (figures,) = run("evaluate", SAMPLE, "--json", "--report", tmp_path / "report.html")
    classified = [row["label"] for row in run("classify", SAMPLE)]
    assert figures["tweets"]["macro_f1"] == score_labels(tweets.labels, classified)["macro_f1"]
    for rule, scored in figures["users"].items():
        leading = [record["leading"] for record in run("tag", SAMPLE, "--rule", rule)]
        assert scored["macro_f1"] == score_labels(list(gold.values()), leading)["macro_f1"]
    assert f"{figures['users']['evidence']['macro_f1']:.2f}" in (tmp_path / "report.html").read_text("utf-8")


def test_a_test_set_without_gold_gets_predictions_in_the_order_of_its_user_file(run, tmp_path):
    tweets, users, out = (tmp_path / name for name in ("tweets.csv", "users.tsv", "out.txt"))
    tweets.write_text(
        "user,text\na,انا مش عارف اعمل ايه دلوقتي\nb,بغيت نمشي دابا حيت عييت بزاف ديال\n", "utf-8"
    )
    users.write_text("b\na\n")
    assert run("evaluate", tweets, users, "--predictions", out) == []
    assert out.read_text() == "Morocco\nEgypt\n"
    run("evaluate", tweets, "--predictions", out, "--per", "tweet", "--level", "region")
    assert out.read_text() == "Nile Basin\nMaghreb\n"
    users.write_text("c\nd\n")
    with pytest.raises(LahjatError, match=r"No tweet is by a user in .*users\.tsv"):
        run("evaluate", tweets, users, "--predictions", out)
    with pytest.raises(LahjatError, match="no label column"):
        run("evaluate", tweets)


def test_an_input_is_never_overwritten(run, tmp_path):
    path = tmp_path / "dev.tsv"
    path.write_bytes(SAMPLE.read_bytes())
    with pytest.raises(LahjatError, match="would be lost"):
        run("evaluate", path, "--predictions", path)
    assert path.read_bytes() == SAMPLE.read_bytes()
