import os
import signal
import sys
import time

import psutil
import pytest

from lahjat.streams.local.process import Child

PARENT = """
import sys, time
from pathlib import Path
from lahjat.streams.local.process import Child
log = Path(sys.argv[1])
child = Child(["sh", "-c", "sleep 600 & echo up; wait"], log)
while not child.output():
    time.sleep(0.01)
print("up", flush=True)
time.sleep(600)
"""


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_nothing_outlives_the_parent(tmp_path, number):
    with Child([sys.executable, "-c", PARENT, tmp_path / "child.log"], tmp_path / "parent.log") as parent:
        wait_until(lambda: "up" in parent.output())
        descendants = psutil.Process(parent.pid).children(recursive=True)
        assert sorted(process.name() for process in descendants) == ["sh", "sh", "sleep"]
        os.kill(parent.pid, number)
        wait_until(lambda: all(map(has_ended, descendants)))


def test_stop_lets_the_child_finish(tmp_path):
    script = "trap 'echo $FAREWELL; exit 3' TERM; echo up; while :; do sleep 0.05; done"
    with Child(["sh", "-c", script], tmp_path / "log", {"FAREWELL": "bye"}) as child:
        wait_until(child.output)
        assert child.poll() is None
    assert (child.poll(), child.last_words()) == (3, "bye")


def test_stop_kills_a_child_that_ignores_it(tmp_path):
    with Child(["sh", "-c", "trap '' TERM; echo up; sleep 600"], tmp_path / "log") as child:
        wait_until(child.output)
        child.stop(timeout=0.1)
        assert child.last_words() == "killed by signal 9"


def test_output_leaves_out_earlier_runs(tmp_path):
    for word in ("first", "second"):
        with Child(["echo", word], tmp_path / "log") as child:
            child.wait()
    assert child.output() == "second\n"
    assert child.log.read_text() == "first\nsecond\n"


def test_a_command_that_cannot_start_leaves_nothing(tmp_path):
    before = psutil.Process().children()
    with pytest.raises(FileNotFoundError):
        Child([tmp_path / "missing"], tmp_path / "log")
    assert psutil.Process().children() == before
