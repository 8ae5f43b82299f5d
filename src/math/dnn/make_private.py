"""Copies oneDNN's library so that it stays apart from any oneDNN that a program has.

The copy takes its file's name for its soname, and looks for its symbols in itself first.

Usage: make_private.py LIBRARY COPY
"""

import struct
import sys
from pathlib import Path

SHT_DYNAMIC = 6
DT_SONAME, DT_SYMBOLIC, DT_RELACOUNT = 14, 16, 0x6FFFFFF9
SECTION = struct.Struct("<4xI16xQQI20x")  # type, offset, size, link
ENTRY = struct.Struct("<qQ")


def make_private(image: bytearray, soname: bytes) -> None:
    table, count = struct.unpack_from("<40xQ12xH", image)
    sections = [SECTION.unpack_from(image, table + SECTION.size * index) for index in range(count)]
    _, start, size, link = next(section for section in sections if section[0] == SHT_DYNAMIC)
    places = {ENTRY.unpack_from(image, at)[0]: at for at in range(start, start + size, ENTRY.size)}

    name = sections[link][1] + ENTRY.unpack_from(image, places[DT_SONAME])[1]
    if image.index(0, name) - name != len(soname):
        raise ValueError("the copy's name must be as long as the library's soname")
    image[name : name + len(soname)] = soname
    # That count is only a hint, so its entry can be spared.
    ENTRY.pack_into(image, places[DT_RELACOUNT], DT_SYMBOLIC, 0)


def main() -> None:
    library, copy = map(Path, sys.argv[1:])
    image = bytearray(library.read_bytes())
    make_private(image, copy.name.encode())
    copy.parent.mkdir(parents=True, exist_ok=True)
    copy.write_bytes(image)


if __name__ == "__main__":
    main()
