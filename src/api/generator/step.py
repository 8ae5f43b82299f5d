"""What every run of a generator is given by anywarp_generate() in CMakeLists.txt."""

import argparse
from pathlib import Path

from symbols import Symbols

API = Path(__file__).resolve().parent.parent


def parser(description: str) -> argparse.ArgumentParser:
    options = argparse.ArgumentParser(description=description)
    options.add_argument("--compiler", required=True, help="a C compiler, to preprocess with")
    options.add_argument("--nm", required=True, help="lists an object's symbols")
    options.add_argument("--output", required=True, type=Path)
    options.add_argument(
        "--objects",
        type=Path,
        nargs="*",
        help="our compiled sources; without them, the headers that they need are written",
    )
    return options


class Step:
    def __init__(self, options: argparse.Namespace) -> None:
        self.compiler: str = options.compiler
        self.output: Path = options.output
        self.symbols = Symbols(options.nm, options.objects) if options.objects else None

    def write(self, name: str, text: str) -> None:
        """An unchanged file keeps its time, so that nothing is rebuilt for it."""
        path = self.output / name
        if not path.exists() or path.read_text() != text:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
