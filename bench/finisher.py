"""Figures are those of a second run, when the finisher has compiled what the first left to it."""

import fcntl
import os
import time
from pathlib import Path

PATIENCE_SECONDS = 2


def use_own_cache(build: Path) -> None:
    os.environ.setdefault("ANYWARP_CACHE_DIR", str(build.resolve() / "bench-cache"))


def await_finisher() -> None:
    """It holds a lock on the cache's folder. A request that it does not take is another build's."""
    folder = Path(os.environ["ANYWARP_CACHE_DIR"])
    folder.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        while True:
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            fcntl.flock(descriptor, fcntl.LOCK_UN)
            oldest = time.time() - PATIENCE_SECONDS
            if not any(is_newer(request, oldest) for request in folder.glob("*.request")):
                return
            time.sleep(0.1)
    finally:
        os.close(descriptor)


def is_newer(path: Path, moment: float) -> bool:
    try:
        return path.stat().st_mtime > moment
    except FileNotFoundError:
        return True
