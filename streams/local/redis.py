"""Redis, set to keep everything that it is given."""

import json
from pathlib import Path

from .downloads import REDIS_SERVER
from .ports import HOST
from .server import Config, Server

_SETTINGS: Config = {"bind": HOST, "appendonly": "yes", "save": "", "maxmemory-policy": "noeviction"}


class Redis(Server):
    name = "Redis"
    _serving = "Ready to accept connections"
    _locale = "C"  # Redis refuses to start in one that is not installed.

    @property
    def address(self) -> str:
        return f"redis://{HOST}:{self.port}"

    def _prepare(self) -> list[str | Path]:
        settings = {**_SETTINGS, "port": self.port, **self.config}
        lines = [f"{key} {json.dumps(str(value), ensure_ascii=False)}\n" for key, value in settings.items()]
        (self.folder / "redis.conf").write_text("".join(lines), encoding="utf-8")
        return [REDIS_SERVER.find(self._report), "redis.conf"]
