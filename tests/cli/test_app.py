import subprocess
from importlib.metadata import version

import pytest

from lahjat.cli.app import _COMMANDS
from lahjat.cli.output import printable
from tests.streams.harness import LAHJAT


def run(*arguments, **options):
    return subprocess.run([*LAHJAT, *arguments], capture_output=True, text=True, **options)


def test_version():
    assert run("--version").stdout.strip() == version("lahjat")


@pytest.mark.parametrize("command", _COMMANDS)
def test_each_commands_help_has_an_example(command):
    assert run(command, "--help").stdout.count(f"lahjat {command}") >= 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["tag", "--rule", "loudest"], "loudest"),
        (["replay", "nowhere.tsv"], "nowhere.tsv"),
        (["status", "--redis", "localhost"], "give redis://"),
        (["worker", "--web-host", "0.0.0.0"], "LAHJAT_WEB_TOKEN"),
        (["user"], "Name at least one user"),
    ],
)
def test_a_mistake_gets_a_message_and_no_traceback(arguments, message):
    done = run(*arguments)
    assert (done.returncode != 0, done.stdout) == (True, "")
    assert message in done.stderr
    assert "Traceback" not in done.stderr


def test_a_closed_pipe_is_quiet(tmp_path):
    (tmp_path / "many.txt").write_text("شلونك اليوم\n" * 50_000)
    with subprocess.Popen(
        [*LAHJAT, "classify", tmp_path / "many.txt"], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        assert b"label" in process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == b""


def test_a_deletion_notice_is_not_classified():
    lines = '{"data": {"user_delete": {"user": {"id": "1"}}}}\n{"id": "2", "text": "x"}\n'
    assert run("classify", input=lines).stdout.count("\n") == 1


def test_someones_text_cannot_steer_the_terminal():
    assert printable("a\x1b[2J\x9b\u202eب\n") == "a\\x1b[2J\\x9b\\u202eب\\n"
