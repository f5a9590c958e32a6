"""Getting hold of Java, Redis and Kafka's jars. What has to be downloaded is kept in a cache folder."""

import hashlib
import math
import os
import re
import shutil
import ssl
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit
from urllib.request import url2pathname

from platformdirs import user_cache_path

from lahjat.models import LahjatError

from .disk import naming_the_disk, require_room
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
        with naming_the_disk(folder), locked(folder, patience=math.inf) as lock:
            if not (folder / "complete").exists():
                report(
                    f"Found no {self.name} {self.oldest} or newer on PATH. Installing conda-forge's, once."
                )
                self._install(folder, lock)
        return folder / "env" / "bin" / self.name

    def _version(self, path: str) -> int:
        try:
            result = subprocess.run([path, self.version_flag], capture_output=True, timeout=60)
        except OSError, subprocess.TimeoutExpired:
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
                require_room(folder)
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
        return (folder / self.name).exists() and self._matches(folder / self.name)

    def _matches(self, path: Path) -> bool:
        return hashlib.sha256(path.read_bytes()).hexdigest() == self.sha256

    def download(self, folder: Path) -> None:
        from jgo.maven import MavenContext  # Only a first run needs it.

        if authorities := ssl.get_default_verify_paths().cafile:  # jgo would not trust a company's own.
            os.environ.setdefault("REQUESTS_CA_BUNDLE", authorities)
        mirror = os.environ.get("LAHJAT_MAVEN_MIRROR", "").rstrip("/")
        advice = "Check the network, or set LAHJAT_MAVEN_MIRROR to a mirror of Maven Central."
        with TemporaryDirectory(dir=folder) as scratch:
            maven = MavenContext(repo_cache=Path(scratch), local_repos=[], timeout=30)
            if mirror.startswith("file:"):
                maven.local_repos, maven.remote_repos = [Path(url2pathname(urlsplit(mirror).path))], {}
            elif mirror:
                maven.remote_repos = {"mirror": mirror}
            try:
                path = maven.project(self.group, self.artifact).at_version(self.version).artifact().resolve()
            except (OSError, RuntimeError, ValueError) as error:
                require_room(folder)
                source = mirror or "Maven Central"
                raise LahjatError(f"Cannot download {self.name} from {source}: {error}. {advice}") from error
            if not self._matches(path):
                raise LahjatError(f"{self.name} does not have the expected SHA-256. {advice}")
            Path(shutil.copy(path, Path(scratch, "checked"))).replace(folder / self.name)


# What `mvn dependency:list` gives for kafka_2.13 at run time, and log4j-slf4j-impl to carry its log.
KAFKA_JARS = [
    Jar(*re.split("[: ]", line)) for line in Path(__file__).with_name("jars.txt").read_text().splitlines()
]


def fetch_jars(jars: list[Jar], report: Report) -> list[Path]:
    """The jars' paths, after downloading those that are missing or damaged."""
    folder = _cache("jars")
    with naming_the_disk(folder), locked(folder, patience=math.inf):
        missing = [jar for jar in jars if not jar.is_in(folder)]
        for number, jar in enumerate(missing, 1):
            report(f"Downloading Kafka, {number} of {len(missing)}: {jar.name}")
            jar.download(folder)
    return [folder / jar.name for jar in jars]
