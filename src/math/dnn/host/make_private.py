"""Copies oneDNN's library so that it stays apart from any oneDNN that a program has.

The copy takes its file's name for its soname, and looks for its symbols in itself first. It sees
no variable of the environment, as those are meant for the program's.

Usage: make_private.py LIBRARY COPY
"""

import struct
import sys
from pathlib import Path
from typing import NamedTuple

SHT_RELA, SHT_DYNAMIC, SHT_DYNSYM = 4, 6, 11
SHF_EXECINSTR, R_X86_64_RELATIVE = 4, 8
RETURN_ZERO = bytes.fromhex("31c0c3")  # xor eax, eax; ret
DT_SONAME, DT_SYMBOLIC, DT_RELACOUNT = 14, 16, 0x6FFFFFF9
SECTION = struct.Struct("<4xIQQQQI20x")
SYMBOL = struct.Struct("<I20x")  # the offset of its name
RELOCATION = struct.Struct("<QIIq")  # place, type, symbol, addend
ENTRY = struct.Struct("<qQ")


class Section(NamedTuple):
    kind: int
    flags: int
    address: int
    offset: int
    size: int
    link: int


def sections_of(image: bytearray) -> list[Section]:
    table, count = struct.unpack_from("<40xQ12xH", image)
    return [Section(*SECTION.unpack_from(image, table + SECTION.size * it)) for it in range(count)]


def hide_environment(image: bytearray) -> None:
    """Binds its calls of getenv to code of its own that returns zero."""
    sections = sections_of(image)
    code = max((it for it in sections if it.flags & SHF_EXECINSTR), key=lambda it: it.size)
    nothing = image.index(RETURN_ZERO, code.offset, code.offset + code.size)
    symbols = next(it for it in sections if it.kind == SHT_DYNSYM)
    bound = 0
    for table in (it for it in sections if it.kind == SHT_RELA):
        for at in range(table.offset, table.offset + table.size, RELOCATION.size):
            place, _, symbol, _ = RELOCATION.unpack_from(image, at)
            (name,) = SYMBOL.unpack_from(image, symbols.offset + symbol * SYMBOL.size)
            if image.startswith(b"getenv\0", sections[symbols.link].offset + name):
                address = nothing - code.offset + code.address
                RELOCATION.pack_into(image, at, place, R_X86_64_RELATIVE, 0, address)
                bound += 1
    if bound == 0:
        raise ValueError("the library does not read the environment by getenv")


def make_private(image: bytearray, soname: bytes) -> None:
    sections = sections_of(image)
    *_, start, size, link = next(it for it in sections if it.kind == SHT_DYNAMIC)
    places = {ENTRY.unpack_from(image, at)[0]: at for at in range(start, start + size, ENTRY.size)}

    name = sections[link].offset + ENTRY.unpack_from(image, places[DT_SONAME])[1]
    if image.index(0, name) - name != len(soname):
        raise ValueError("the copy's name must be as long as the library's soname")
    image[name : name + len(soname)] = soname
    # That count is only a hint, so its entry can be spared.
    ENTRY.pack_into(image, places[DT_RELACOUNT], DT_SYMBOLIC, 0)


def main() -> None:
    library, copy = map(Path, sys.argv[1:])
    image = bytearray(library.read_bytes())
    make_private(image, copy.name.encode())
    hide_environment(image)
    copy.parent.mkdir(parents=True, exist_ok=True)
    copy.write_bytes(image)


if __name__ == "__main__":
    main()
