"""A case that asks under which symbol versions a library, and those it loads, have a function."""

import ctypes
from dataclasses import dataclass

_dlvsym = ctypes.CDLL(None).dlvsym
_dlvsym.argtypes = (ctypes.c_void_p, ctypes.c_char_p, ctypes.c_char_p)
_dlvsym.restype = ctypes.c_void_p


@dataclass(frozen=True)
class Exports:
    calls: tuple  # the functions' names
    versions: tuple
    variation: str = ""

    def run(self, library, record):
        for function in self.calls:
            name = function.encode()
            record([it for it in self.versions if _dlvsym(library._handle, name, it.encode())])
