import json
import subprocess
import sys

from lahjat.cli.app import app

EGYPTIAN = "انا مش عارف اعمل ايه دلوقتي"


def test_lines_on_standard_input_get_one_answer_each_in_order():
    command = [sys.executable, "-m", "lahjat.cli", "classify"]
    done = subprocess.run(command, input=f"hello\n{EGYPTIAN}\n", capture_output=True, text=True)
    assert [json.loads(line)["label"] for line in done.stdout.splitlines()] == [None, "Egypt"]


def test_ids_scores_and_words_are_printed_when_asked_for(tmp_path, capsys):
    path = tmp_path / "tweets.jsonl"
    path.write_text(json.dumps({"id": 7, "text": EGYPTIAN}))
    app(["classify", str(path), "--scores", "--explain"])
    row = json.loads(capsys.readouterr().out)
    assert (row["id"], len(row["scores"])) == ("7", 21)
    assert [word["word"] for word in row["words"]] == EGYPTIAN.split()


def test_a_terminal_gets_a_table_with_harmless_text(tmp_path, capsys, monkeypatch):
    path = tmp_path / "tweets.jsonl"
    path.write_text(json.dumps({"text": f"{EGYPTIAN}\x1b[2J"}))
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    app(["classify", str(path)])
    header, line = capsys.readouterr().out.splitlines()
    assert header.startswith("LABEL") and line.startswith("Egypt") and line.endswith("\\x1b[2J")
