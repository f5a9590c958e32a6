import json

from tests.neural import task


def test_a_network_trained_on_the_command_line_labels_users_in_the_stream(site, tmp_path):
    def write(name, tweets):
        rows = [
            {"id": str(at), "user": f"u{at % 30}", "text": text, "label": label}
            for at, (text, label) in enumerate(zip(tweets.texts, tweets.labels, strict=True))
        ]
        (tmp_path / name).write_text("".join(f"{json.dumps(row)}\n" for row in rows))
        return rows

    write("train.jsonl", task.tweets(300))
    rows, model = write("new.jsonl", task.tweets(600, seed=1)), tmp_path / "model"
    options = "embed_size=16", "lstm_size=16", "char_embed=8", "epochs=8"
    flags = [part for option in options for part in ("--option", option)]
    site.run("train", tmp_path / "train.jsonl", "--recipe", "char-cnn-lstm", "--out", model, *flags)
    worker = site.worker("--model", model).ready()
    site.produce(rows)
    site.settle()
    events = site.last_events()
    assert {user: event["label"] for user, event in events.items()} == {r["user"]: r["label"] for r in rows}
    assert all(event["model"].startswith("char-cnn-lstm-") for event in events.values())
    assert worker.get("/live")[0] == 200
