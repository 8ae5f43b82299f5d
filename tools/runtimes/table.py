"""Keeps the table of static runtimes, by which stripped programs are recognized.

  update  adds the releases that conda-forge and PyPI have and the table lacks
  check   links a program against each release, strips it, and runs it whole and with a byte changed

Run it as `./dev runtimes COMMAND`. The archives are kept in the build folder, and never committed.
"""

import argparse
import json
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
TABLE = ROOT / "src/loader/stripped/releases.txt"
ARCHIVE = "libcudart_static.a"
CONDA_PACKAGES = ["cuda-cudart-static_linux-64"]
WHEELS = ["nvidia-cuda-runtime", "nvidia-cuda-runtime-cu12", "nvidia-cuda-runtime-cu11"]


@dataclass
class Offer:
    release: str
    source: str
    install: Callable[[Path], object]


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def micromamba(*arguments: str | Path) -> str:
    return output_of("micromamba", *arguments, "--override-channels", "--channel", "conda-forge")


def pip(*arguments: str | Path) -> str:
    return output_of(sys.executable, "-m", "pip", *arguments)


def conda_offers(package: str) -> Iterator[Offer]:
    def install(release: str, folder: Path) -> None:
        micromamba("create", "--yes", "--no-deps", "--prefix", folder, f"{package}=={release}")

    builds = json.loads(micromamba("search", "--json", f"{package}>=11"))["result"]["pkgs"]
    for release in {build["version"] for build in builds}:
        yield Offer(release, package, partial(install, release))


def wheel_offers(package: str) -> Iterator[Offer]:
    def install(release: str, folder: Path) -> None:
        options = "--no-deps", "--only-binary=:all:", "--root-user-action=ignore"
        pip("install", *options, "--target", folder, f"{package}=={release}")

    for release in json.loads(pip("index", "versions", "--json", package))["versions"]:
        if re.fullmatch(r"1\d\.\d+\.\d+", release):
            yield Offer(release, package, partial(install, release))


def archives(build: Path) -> Iterator[tuple[str, Path]]:
    """Each release and its archive. Many wheels have none."""
    offers = [offer for package in CONDA_PACKAGES for offer in conda_offers(package)]
    offers += [offer for package in WHEELS for offer in wheel_offers(package)]
    for offer in sorted(offers, key=lambda offer: number_of(offer.release)):
        folder = build / "runtimes" / f"{offer.source}-{offer.release}"
        try:
            if not folder.exists():
                offer.install(folder)
        except subprocess.CalledProcessError:
            shutil.rmtree(folder, ignore_errors=True)
            print(f"{offer.release}: {offer.source} cannot be fetched", file=sys.stderr)
        for archive in sorted(folder.rglob(ARCHIVE))[:1]:
            yield offer.release, archive


def number_of(release: str) -> list[int]:
    return [int(part) for part in release.split(".")]


def read_table() -> dict[str, str]:
    """The release, by the rest of its facts. Some releases have the same code as others."""
    entries = re.findall(r"(\S+) (.*\n.*\n.*\n)", TABLE.read_text(encoding="ascii"))
    return {facts: release for release, facts in entries}


def facts_of(build: Path, archive: Path) -> str:
    return output_of(build / "src/loader/describe-runtime", "any", archive).partition(" ")[2]


def update(build: Path) -> bool:
    table = read_table()
    for release, archive in archives(build):
        table.setdefault(facts_of(build, archive), release)
    entries = sorted(table.items(), key=lambda entry: number_of(entry[1]))
    TABLE.write_text("".join(f"{release} {facts}" for facts, release in entries), encoding="ascii")
    print(f"{len(table)} releases: {' '.join(release for _, release in entries)}")
    return True


def check_one(build: Path, release: str, archive: Path, folder: Path) -> bool:
    def run(program: Path) -> subprocess.CompletedProcess[str]:
        command = [str(build / "bin/anywarp"), "run", str(program)]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    named, stripped = folder / "named", folder / "stripped"
    output_of("clang++", folder / "main.o", archive, "-ldl", "-lrt", "-pthread", "-o", named)
    output_of("llvm-strip", named, "-o", stripped)
    whole = run(stripped)
    address = re.findall(r"(\w+) [Tt] cudaFree\n", output_of("llvm-nm", named))[0]
    text = re.findall(r"\.text +\w+ +(\w+) (\w+)", output_of("llvm-readelf", "-S", stripped))[0]
    with stripped.open("r+b") as file:
        file.seek(int(address, 16) - int(text[0], 16) + int(text[1], 16))
        file.write(b"\x90")
    changed = run(stripped)
    major, minor, _ = number_of(release)
    driver = max(13000, major * 1000 + minor * 10)
    return (
        (whole.returncode, whole.stdout, whole.stderr) == (0, f"499500 {driver}\n", "")
        and changed.returncode != 0
        and f"{stripped} holds a stripped static CUDA runtime" in changed.stderr
    )


def check(build: Path) -> bool:
    table = read_table()
    passed = set()
    with tempfile.TemporaryDirectory() as folder:
        output_of("clang", "-c", Path(__file__).with_name("sum.c"), "-o", Path(folder, "main.o"))
        for release, archive in archives(build):
            facts = facts_of(build, archive)
            if facts in table and check_one(build, table[facts], archive, Path(folder)):
                passed.add(facts)
            else:
                print(f"{release}: {'FAILED' if facts in table else 'not in the table'}")
    print(f"{len(passed)} of the table's {len(table)} releases pass")
    return len(passed) == len(table)


def main() -> None:
    commands = {"update": update, "check": check}
    parser = argparse.ArgumentParser(
        prog="./dev runtimes", description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("command", choices=commands)
    options = parser.parse_args()
    sys.exit(not commands[options.command](options.build.resolve()))


if __name__ == "__main__":
    main()
