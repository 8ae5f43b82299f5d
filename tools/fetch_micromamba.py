"""Installs micromamba from conda-forge. Usage: fetch_micromamba.py PREFIX CACHE"""

import asyncio
import os
import sys
from pathlib import Path

import rattler  # type: ignore[import-not-found]


async def fetch(prefix: Path, cache: Path) -> None:
    records = await rattler.solve(
        ["conda-forge"],
        ["micromamba>=2"],
        gateway=rattler.Gateway(cache_dir=cache / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, prefix, cache_dir=cache / "packages", show_progress=False)


if __name__ == "__main__":
    asyncio.run(fetch(Path(sys.argv[1]), Path(sys.argv[2])))
    # rattler's threads can crash an interpreter that shuts down under them.
    os._exit(0)
