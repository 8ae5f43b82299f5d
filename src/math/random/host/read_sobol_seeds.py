"""Writes Joe and Kuo's polynomials and initial numbers as C++, from the table that SciPy ships.

Usage: read_sobol_seeds.py TABLE.npz OUTPUT
"""

import ast
import struct
import sys
import zipfile
from pathlib import Path

DIMENSIONS = 20000


def read_rows(archive: zipfile.ZipFile, name: str) -> list[tuple[int, ...]]:
    """A .npy file is a mark, a version, a length, a dictionary, and the elements."""
    data = archive.read(f"{name}.npy")
    start = 10 + int.from_bytes(data[8:10], "little")
    header = ast.literal_eval(data[10:start].decode())
    if header["descr"] != "<i8":
        sys.exit(f"{name} has elements of {header['descr']}")
    values = struct.unpack(f"<{(len(data) - start) // 8}q", data[start:])
    rows = header["shape"][0]
    width = len(values) // rows
    if header["fortran_order"]:
        return [values[row::rows] for row in range(DIMENSIONS)]
    return [values[row * width : (row + 1) * width] for row in range(DIMENSIONS)]


def main() -> None:
    with zipfile.ZipFile(sys.argv[1]) as archive:
        seeds = zip(read_rows(archive, "poly"), read_rows(archive, "vinit"), strict=True)
    lines = [f"{{{first[0]}, {{{', '.join(map(str, initial))}}}}},\n" for first, initial in seeds]
    Path(sys.argv[2]).write_text("".join(lines))


if __name__ == "__main__":
    main()
