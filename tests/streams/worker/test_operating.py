import sys

import pytest

from lahjat.streams import free_port
from tests.streams.harness import eventually, timelines


@pytest.mark.parametrize(("server", "scheme"), [("Kafka", ""), ("Redis", "redis://")])
def test_a_server_that_is_down_at_the_start_is_named_in_one_line(site, server, scheme):
    address = f"{scheme}127.0.0.1:{free_port()}"
    worker = site.worker(f"--{server.lower()}", address)
    assert f"Cannot connect to {server} at {address}" in worker.failure()
    assert worker.output().count("\n") == 1


def test_a_busy_web_port_is_named(site, stack):
    done = site.run("worker", "--web-port", stack.redis.port, check=False)
    assert "Choose another --web-port" in done.stderr


def test_health_follows_an_outage_and_the_worker_outlasts_it(site, stack):
    worker, tweets = site.worker("--stall-seconds", 2).ready(), timelines()
    assert worker.get("/live")[0] == 200
    stack.redis.stop()
    try:
        eventually(lambda: f"Redis at {stack.redis.address}" in worker.get("/ready")[1])
        assert worker.get("/live")[0] == 200
        site.produce(tweets)
        eventually(lambda: worker.get("/live")[0] == 503)
        assert "has lag, and no progress" in worker.get("/live")[1]
    finally:
        stack.redis.start()
    site.assert_counted(tweets)
    eventually(lambda: worker.get("/live")[0] == worker.get("/ready")[0] == 200)
    assert f"Waiting for Redis at {stack.redis.address}" in worker.output()


def test_sigterm_in_a_backlog_exits_cleanly_and_nothing_is_repeated(site):
    tweets = timelines(2000, 40)
    for tweet in tweets:
        del tweet["id"]
    site.produce(tweets)
    worker = site.worker()
    eventually(
        lambda: (
            "lahjat_messages_total" in (text := worker.get("/metrics")[1])
            and "messages_total 0.0" not in text
        )
    )
    worker.stop()
    assert (worker.poll(), worker.output().count("\n")) == (0, 1)
    site.worker()
    site.assert_counted(tweets)
    assert len(site.events()) == site.status().events


SLOW = """
import time
from lahjat.cli import main
from lahjat.models import load_model
recipe = type(load_model())
score = recipe.score
def slowly(self, tweets):
    if "slow" in tweets.users:
        time.sleep(12)
    time.sleep(0.02 * len(tweets))
    return 1 / ("fail" not in tweets.users) and score(self, tweets)
recipe.score = slowly
main()
"""


def test_a_slow_model_keeps_its_heartbeats_and_stays_live(site, monkeypatch):
    monkeypatch.setattr("tests.streams.harness.LAHJAT", [sys.executable, "-c", SLOW])
    worker, tweets = site.worker("--stall-seconds", 20).ready(), timelines()
    tweets[0]["user"] = "slow"  # For longer than the group's session timeout.

    def member():
        (group,) = site.admin("describe_consumer_groups", [site.namespace])
        return [one.member_id for one in group.members]

    before, answers = member(), set()
    site.produce(tweets)
    eventually(lambda: answers.add(worker.get("/live")[0]) or site.status().lag == 0, 120)
    site.assert_counted(tweets)
    assert (answers, member()) == ({200}, before)


def test_an_agent_that_fails_ends_the_worker_and_its_batch_is_not_skipped(site, monkeypatch):
    tweets = timelines(5, 5)
    tweets[7]["user"] = "fail"
    site.produce(tweets)
    with monkeypatch.context() as patch:
        patch.setattr("tests.streams.harness.LAHJAT", [sys.executable, "-c", SLOW])
        broken = site.worker()
    eventually(broken.poll)
    assert "ZeroDivisionError" in broken.output()
    site.worker()
    site.assert_counted(tweets)
