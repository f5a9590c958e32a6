"""`python -m lahjat.streams.local.conda SPEC FOLDER` installs a package from conda-forge."""

import asyncio
import os
import sys
from pathlib import Path

import rattler


async def install(spec: str, folder: Path) -> None:
    records = await rattler.solve(
        ["conda-forge"],
        [spec],
        gateway=rattler.Gateway(cache_dir=folder / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, folder / "env", cache_dir=folder / "packages", show_progress=False)


if __name__ == "__main__":
    status = 0
    try:
        asyncio.run(install(sys.argv[1], Path(sys.argv[2])))
    except Exception as error:
        print(*str(error).split(), flush=True)
        status = 1
    # Rattler's threads sometimes abort the interpreter while it shuts down.
    os._exit(status)
