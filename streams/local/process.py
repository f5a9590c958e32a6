"""A child process that cannot outlive its parent."""

import os
import signal
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self

# The guard leads the child's process group. Its input closes when the parent ends, even by kill -9.
# It then asks the group to stop, gives the child ten seconds, and kills what is left, itself included.
_GUARD = """
trap '' HUP TERM
read -r child
read -r _
kill -TERM 0
tenths=100
while [ $((tenths -= 1)) -gt 0 ] && kill -0 "$child"; do sleep 0.1; done
kill -KILL 0
"""


class Child:
    """Starts `command` with its output appended to `log` and `env` added to the environment.

    It has a process group of its own, so Ctrl-C reaches only the parent, which picks the order of stopping.
    """

    def __init__(
        self,
        command: Sequence[str | Path],
        log: Path,
        env: Mapping[str, str] | None = None,
        *,
        cwd: Path | None = None,
        pass_fds: Sequence[int] = (),
    ) -> None:
        self.log = log
        with log.open("ab") as output:
            self._log_start = output.tell()
            self._guard = subprocess.Popen(
                ["/bin/sh", "-c", _GUARD],
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                env={"PATH": os.defpath},
                process_group=0,
            )
            try:
                self._process = subprocess.Popen(
                    command,
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=output,
                    env={**os.environ, **(env or {})},
                    cwd=cwd,
                    pass_fds=pass_fds,
                    process_group=self._guard.pid,
                )
            except BaseException:
                self._kill_group()
                raise
        self.pid = self._process.pid
        assert self._guard.stdin
        self._guard.stdin.write(b"%d\n" % self.pid)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def poll(self) -> int | None:
        """The exit status, or None while it runs."""
        return self._process.poll()

    def wait(self) -> int:
        return self._process.wait()

    def stop(self, timeout: float = 20) -> None:
        """Send SIGTERM, and kill it if it is still there after `timeout` seconds."""
        try:
            self._process.terminate()
            self._process.send_signal(signal.SIGCONT)
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(timeout)
        finally:
            self.kill()

    def kill(self) -> None:
        """Send SIGKILL to it and to every process that it started."""
        self._kill_group()
        self._process.wait()

    def _kill_group(self) -> None:
        # Until the guard is reaped, no other group can be given its id.
        if self._guard.returncode is None:
            os.killpg(self._guard.pid, signal.SIGKILL)
            self._guard.communicate()

    def output(self) -> str:
        """What it has written so far."""
        with self.log.open("rb") as log:
            log.seek(self._log_start)
            return log.read().decode(errors="replace")

    def last_words(self) -> str:
        """Why it ended, in one line: the signal, else its last line of output outside a stack trace."""
        status = self.wait()
        if status < 0:
            return f"killed by signal {-status}"
        lines = [line for line in self.output().splitlines() if line[:1].strip()]
        return lines[-1].rstrip(". ") if lines else f"exit status {status}"
