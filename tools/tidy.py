"""Runs clang-tidy on each source file that has been rebuilt since it last passed.

Usage: tidy.py BUILD_FOLDER
"""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def objects_by_source(build: Path) -> dict[Path, Path]:
    """Our own sources: generated ones are left out."""
    entries = json.loads((build / "compile_commands.json").read_text())
    return {
        Path(entry["file"]): build / entry["output"]
        for entry in entries
        if not Path(entry["file"]).is_relative_to(build)
    }


def passes(build: Path, source: Path, built: Path) -> bool:
    # The object is rebuilt whenever anything that the source includes has changed.
    receipt = built.with_suffix(".tidy")
    inputs = [built, ROOT / ".clang-tidy"]
    passed_at = receipt.stat().st_mtime if receipt.exists() else 0
    if all(path.exists() and path.stat().st_mtime <= passed_at for path in inputs):
        return True
    result = subprocess.run(
        ["clang-tidy", "--quiet", "-p", build, source], capture_output=True, text=True, check=False
    )
    if result.returncode != 0:
        print(result.stdout or result.stderr, flush=True)
    elif built.exists():
        receipt.touch()
    return result.returncode == 0


def main() -> int:
    build = Path(sys.argv[1]).resolve()
    sources = objects_by_source(build)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(lambda source: passes(build, source, sources[source]), sources))
    print(f"clang-tidy: {sum(results)} of {len(results)} files are clean")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
