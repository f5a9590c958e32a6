"""Getting hold of Java, Redis and Kafka's jars. What has to be downloaded is kept in a cache folder."""

import hashlib
import math
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from http.client import HTTPException
from pathlib import Path
from urllib.request import urlopen

from platformdirs import user_cache_path

from lahjat.models import LahjatError

from .locks import locked
from .process import Child

Report = Callable[[str], object]


def _cache(name: str) -> Path:
    return Path(os.environ.get("LAHJAT_CACHE") or user_cache_path("lahjat")).expanduser().absolute() / name


@dataclass(frozen=True)
class Program:
    name: str
    oldest: int
    version_flag: str
    version_pattern: str
    conda_spec: str

    def find(self, report: Report) -> Path:
        """The one on PATH if it is new enough, else conda-forge's."""
        found = shutil.which(self.name)
        if found and self._version(found) >= self.oldest:
            return Path(found).absolute()
        folder = _cache(self.name)
        with locked(folder, patience=math.inf) as lock:
            if not (folder / "complete").exists():
                report(
                    f"Found no {self.name} {self.oldest} or newer on PATH. Installing conda-forge's, once."
                )
                self._install(folder, lock)
        return folder / "env" / "bin" / self.name

    def _version(self, path: str) -> int:
        try:
            result = subprocess.run([path, self.version_flag], capture_output=True, timeout=60)
        except (OSError, subprocess.TimeoutExpired):
            return 0
        match = re.search(self.version_pattern.encode(), result.stdout + result.stderr)
        return int(match[1]) if match else 0

    def _install(self, folder: Path, lock: int) -> None:
        # Conda writes its folder's path into what it installs, so a mark stands in for an atomic rename.
        shutil.rmtree(folder / "env", ignore_errors=True)
        # A process of its own can be interrupted, and leaves the caller's event loop alone.
        command = [sys.executable, "-P", "-m", f"{__package__}.conda", self.conda_spec, str(folder)]
        with Child(command, folder / "install.log", pass_fds=[lock]) as installer:
            if installer.wait():
                raise LahjatError(
                    f"Cannot install {self.name} from conda-forge: {installer.last_words()}. "
                    f"Check the network, or put {self.name} {self.oldest} or newer on PATH."
                )
        (folder / "complete").touch()


JAVA = Program("java", 17, "-version", r'version "(\d+)', "openjdk 21.*")
REDIS_SERVER = Program("redis-server", 7, "--version", r"v=(\d+)", "redis-server >=7")


@dataclass(frozen=True)
class Jar:
    group: str
    artifact: str
    version: str
    sha256: str

    @property
    def name(self) -> str:
        return f"{self.artifact}-{self.version}.jar"

    def is_in(self, folder: Path) -> bool:
        path = folder / self.name
        return path.exists() and self._matches(path.read_bytes())

    def _matches(self, content: bytes) -> bool:
        return hashlib.sha256(content).hexdigest() == self.sha256

    def download(self, folder: Path) -> None:
        from jgo.constants import MAVEN_CENTRAL_URL  # Only a first run needs it.

        mirror = (os.environ.get("LAHJAT_MAVEN_MIRROR") or MAVEN_CENTRAL_URL).rstrip("/")
        url = "/".join([mirror, *self.group.split("."), self.artifact, self.version, self.name])
        advice = "Check the network, or set LAHJAT_MAVEN_MIRROR to a mirror of Maven Central."
        try:
            with urlopen(url, timeout=30) as response:
                content = response.read()
        except (OSError, HTTPException, ValueError) as error:
            raise LahjatError(
                f"Cannot download {url}: {getattr(error, 'reason', error)}. {advice}"
            ) from error
        if not self._matches(content):
            raise LahjatError(f"{url} does not have the expected SHA-256. {advice}")
        partial = folder / "partial"
        partial.write_bytes(content)
        partial.replace(folder / self.name)


# What `mvn dependency:list` gives for kafka_2.13 at run time, and log4j-slf4j-impl to carry its log.
KAFKA_JARS = [
    Jar(*re.split("[: ]", line)) for line in Path(__file__).with_name("jars.txt").read_text().splitlines()
]


def fetch_jars(jars: list[Jar], report: Report) -> list[Path]:
    """The jars' paths, after downloading those that are missing or damaged."""
    folder = _cache("jars")
    with locked(folder, patience=math.inf):
        missing = [jar for jar in jars if not jar.is_in(folder)]
        for number, jar in enumerate(missing, 1):
            report(f"Downloading Kafka, {number} of {len(missing)}: {jar.name}")
            jar.download(folder)
    return [folder / jar.name for jar in jars]
