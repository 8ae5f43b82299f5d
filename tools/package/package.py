"""Makes a tarball and a wheel of an installation."""

import argparse
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

# The build environment's C library is this old.
PLATFORM = "manylinux_2_28_x86_64"
SUMMARY = "Runs unmodified CUDA programs without an NVIDIA GPU"


def without_owner(member: tarfile.TarInfo) -> tarfile.TarInfo:
    mode = 0o755 if member.mode & 0o100 else 0o644
    return member.replace(uid=0, gid=0, uname="", gname="", mode=mode, deep=False)


def make_tarball(prefix: Path, version: str, output: Path) -> Path:
    name = f"anywarp-{version}-linux-x86_64"
    path = output / f"{name}.tar.gz"
    with tarfile.open(path, "w:gz", compresslevel=6) as archive:
        archive.add(prefix, name, filter=without_owner)
    return path


def make_wheel(prefix: Path, version: str, output: Path) -> Path:
    """It holds no Python: pip puts the same folders under the environment's prefix."""
    root = prefix.parent / "wheel"
    data = root / f"anywarp-{version}.data"
    info = root / f"anywarp-{version}.dist-info"
    # A wheel cannot hold links, so they become copies.
    shutil.copytree(prefix / "bin", data / "scripts")
    shutil.copytree(prefix, data / "data", ignore=lambda at, _: ["bin"] * (Path(at) == prefix))
    (info / "licenses").mkdir(parents=True)
    shutil.copy(prefix / "share/anywarp/THIRD-PARTY-NOTICES.txt", info / "licenses")
    fields = [
        "Metadata-Version: 2.1",
        "Name: anywarp",
        f"Version: {version}",
        f"Summary: {SUMMARY}",
        "Description-Content-Type: text/markdown",
    ]
    readme = (prefix / "share/anywarp/README.md").read_text(encoding="utf-8")
    (info / "METADATA").write_text("\n".join([*fields, "", readme]), encoding="utf-8")
    tag = f"py3-none-{PLATFORM}"
    (info / "WHEEL").write_text(
        f"Wheel-Version: 1.0\nGenerator: anywarp\nRoot-Is-Purelib: false\nTag: {tag}\n"
    )
    command = [sys.executable, "-m", "wheel", "pack", str(root), "--dest-dir", str(output)]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return output / f"anywarp-{version}-{tag}.whl"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", required=True, type=Path)
    parser.add_argument("--output", type=Path, help="default: packages, in the build folder")
    options = parser.parse_args()
    output = options.output or options.build / "packages"
    output.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        prefix = Path(scratch) / "prefix"
        command = ["cmake", "--install", options.build, "--prefix", prefix]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        banner = subprocess.check_output([prefix / "bin/anywarp", "--version"], text=True)
        for make in make_tarball, make_wheel:
            print(make(prefix, banner.split()[1], output))


if __name__ == "__main__":
    main()
