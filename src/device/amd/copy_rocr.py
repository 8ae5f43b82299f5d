"""Copies ROCr and the libraries that it needs, so that they stay apart from a program's own.

A program may have loaded an older libstdc++, which the loader would take for ours by its name, and
whose symbols it would prefer. So each copy gets another name, and so do the versions of its symbols.

Usage: copy_rocr.py LIBRARY COPY
"""

import re
import shutil
import struct
import sys
from collections.abc import Iterator
from pathlib import Path

SHT_DYNAMIC, SHT_DYNSYM, SHT_VERDEF, SHT_VERNEED = 6, 11, 0x6FFFFFFD, 0x6FFFFFFE
DT_NEEDED, DT_SONAME = 1, 14
STB_GLOBAL, STB_GNU_UNIQUE = 1, 10
SECTION = struct.Struct("<4xI16xQQII16x")  # type, offset, size, link, count
ENTRY = struct.Struct("<qQ")
DEFINITION = struct.Struct("<2xHHHIII")  # flags, index, names, hash, to its first name, to the next
NEED = struct.Struct("<2xHIII")  # versions, file, to its first version, to the next
NEEDED_VERSION = struct.Struct("<I4xII")  # hash, name, to the next
SYMBOL_BYTES = 24

# It keeps its name, as it must be the one that glibc uses.
UNWINDER = "libgcc_s.so.1"


def private(name: str) -> str:
    """A name of the same length, as the tables of strings cannot grow."""
    return "awl" + name[3:] if name.startswith("lib") else name.swapcase()


def elf_hash(name: str) -> int:
    value = 0
    for byte in name.encode():
        value = (value << 4) + byte
        value = (value ^ (value & 0xF0000000) >> 24) & 0x0FFFFFFF
    return value


class Library:
    def __init__(self, path: Path) -> None:
        self.original = path.read_bytes()
        self.image = bytearray(self.original)
        table, count = struct.unpack_from("<40xQ12xH", self.original)
        sections = [
            SECTION.unpack_from(self.original, table + SECTION.size * it) for it in range(count)
        ]
        self.sections = {section[0]: section[1:] for section in sections}
        self.strings: int = sections[self.sections[SHT_DYNAMIC][2]][1]

    def text(self, offset: int) -> str:
        start = self.strings + offset
        return self.original[start : self.original.index(0, start)].decode()

    def rename(self, offset: int, hash_place: int | None = None) -> None:
        name = private(self.text(offset))
        self.image[self.strings + offset : self.strings + offset + len(name)] = name.encode()
        if hash_place is not None:
            struct.pack_into("<I", self.image, hash_place, elf_hash(name))

    def entries(self, wanted: int) -> list[int]:
        start, size, *_ = self.sections[SHT_DYNAMIC]
        entries = ENTRY.iter_unpack(self.original[start : start + size])
        return [value for tag, value in entries if tag == wanted]

    def chain(self, layout: struct.Struct, at: int, count: int) -> Iterator[tuple[int, list[int]]]:
        for _ in range(count):
            *fields, distance = layout.unpack_from(self.original, at)
            yield at, fields
            at += distance

    def records(self, kind: int, layout: struct.Struct) -> Iterator[tuple[int, list[int]]]:
        start, _, _, count = self.sections.get(kind, (0, 0, 0, 0))
        return self.chain(layout, start, count)

    def rename_itself(self) -> None:
        (soname,) = self.entries(DT_SONAME)
        self.rename(soname)
        for at, (*_, to_name) in self.records(SHT_VERDEF, DEFINITION):
            self.rename(struct.unpack_from("<I", self.original, at + to_name)[0], at + 8)

    def rename_needs(self, names: set[str]) -> None:
        for name in self.entries(DT_NEEDED):
            if self.text(name) in names:
                self.rename(name)
        for need, (count, file, to_first) in self.records(SHT_VERNEED, NEED):
            if self.text(file) in names:
                self.rename(file)
                for at, (_, name) in self.chain(NEEDED_VERSION, need + to_first, count):
                    self.rename(name, at)

    def drop_uniqueness(self) -> None:
        """A process has one of each unique symbol, whatever its version."""
        start, size, *_ = self.sections[SHT_DYNSYM]
        for at in range(start + 4, start + size, SYMBOL_BYTES):
            if self.image[at] >> 4 == STB_GNU_UNIQUE:
                self.image[at] = STB_GLOBAL << 4 | self.image[at] & 0xF


def use_system_table(image: bytearray) -> None:
    """libdrm reads the products' names from a file, which it expects in the build's environment."""
    if found := re.search(rb"/[^\0]*(/share/libdrm/amdgpu\.ids)\0", image):
        image[found.start() : found.end()] = (b"/usr" + found[1]).ljust(len(found[0]), b"\0")


def copy(source: Path, destination: Path, *, is_dependency: bool) -> None:
    library = Library(source)
    # glibc's libraries are not in the folder.
    needed = map(library.text, library.entries(DT_NEEDED))
    carried = {name for name in needed if source.with_name(name).exists()} - {UNWINDER}
    library.rename_needs(carried)
    library.drop_uniqueness()
    if source.name.startswith("libdrm_amdgpu"):
        use_system_table(library.image)
    if is_dependency:
        library.rename_itself()
    for name in carried:
        copy(source.with_name(name), destination.with_name(private(name)), is_dependency=True)
    destination.write_bytes(library.image)


def main() -> None:
    source, destination = map(Path, sys.argv[1:])
    destination.parent.mkdir(parents=True, exist_ok=True)
    copy(source, destination, is_dependency=False)
    shutil.copy(source.with_name(UNWINDER), destination.parent)


if __name__ == "__main__":
    main()
