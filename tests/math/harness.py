"""Calls CUDA's libraries by their headers' prototypes, with NumPy's arrays as operands."""

import contextlib
import ctypes
import os
import re
import unittest
import zlib
from pathlib import Path

import headers
import numpy as np

PRECISIONS = {"S": np.float32, "D": np.float64, "C": np.complex64, "Z": np.complex128}
DATA_TYPES = {
    np.float16: "R_16F",
    np.float32: "R_32F",
    np.float64: "R_64F",
    np.complex64: "C_32F",
    np.complex128: "C_64F",
    np.int8: "R_8I",
    np.int32: "R_32I",
    np.uint16: "R_16BF",  # see to_bfloat
}
OPERATIONS = {"OP_N": lambda a: a, "OP_T": lambda a: a.mT, "OP_C": lambda a: a.mT.conj()}
TRIANGLES = {"FILL_MODE_LOWER": np.tril, "FILL_MODE_UPPER": np.triu}

generator = np.random.default_rng(1)


class StatusError(Exception):
    def __init__(self, function, status):
        super().__init__(f"{function} returned {status}")
        self.status = status


class Library:
    """An attribute is a function, without the library's prefix. A string is an enumerator."""

    def __init__(self, name, header, prefix=None, version=""):
        self.file = ctypes.CDLL(f"{os.environ['LIBRARY_FOLDER']}/lib{name}.so{version}")
        self.prefix = prefix or name
        folders = [Path(folder) for folder in os.environ["HEADER_FOLDERS"].split(":")]
        text = headers.preprocess_cxx(os.environ["CC"], f"#include <{header}>", folders)
        self.prototypes = headers.prototypes(text, self.prefix)
        self.enumerators = {}
        for body in re.findall(r"enum \w* ?\{( ?[Cc][Uu][^}]*)\}", text):
            value = -1
            for entry in filter(str.strip, body.split(",")):
                key, _, expression = entry.partition("=")
                expression = re.sub(r"(?<=\d)[uU]\b", "", expression)
                value = eval(expression, {}, self.enumerators) if expression else value + 1
                self.enumerators[key.strip()] = value

    def value(self, name):
        for prefix in ("CUDA", self.prefix.upper(), "CUBLAS", "CUSOLVER"):
            if f"{prefix}_{name}" in self.enumerators:
                return self.enumerators[f"{prefix}_{name}"]
        return self.enumerators[name]

    def _convert(self, kind, argument):
        if isinstance(argument, str):
            argument = ord(argument) if len(argument) == 1 else self.value(argument)
        if kind in ("float", "double"):
            return getattr(ctypes, f"c_{kind}")(argument)
        if isinstance(argument, np.ndarray):
            return argument.ctypes.data_as(ctypes.c_void_p)
        if isinstance(argument, np.generic) and kind.endswith("*"):
            return ctypes.create_string_buffer(argument.tobytes())
        return ctypes.c_int64(int(argument or 0))

    def __getitem__(self, name):
        full = next(n for n in (f"{name}_v2", name) if self.prefix + n in self.prototypes)
        prototype = self.prototypes[self.prefix + full]

        def call(*arguments):
            pairs = zip(prototype.parameters, arguments, strict=True)
            status = self.file[prototype.name](*[self._convert(*pair) for pair in pairs])
            if status != 0:
                raise StatusError(prototype.name, status)

        return call

    __getattr__ = __getitem__

    def output(self, name, *arguments, at=None, dtype=np.int64):
        """Calls a function, and returns what it stores through its last or another parameter."""
        value = np.zeros(1, dtype)
        at = len(arguments) if at is None else at
        self[name](*arguments[:at], value, *arguments[at:])
        return value.item()


cuda = Library("cudart", "cuda_runtime_api.h", "cuda")
ON_GPU = not cuda.output(
    "DeviceGetAttribute", "cudaDevAttrHostNativeAtomicSupported", 0, at=0, dtype=np.int32
)


class Device:
    """A copy of a vector, a matrix or a batch of matrices, by columns. Each column is followed by
    `padding` elements, which must stay as they are."""

    GUARD = 99

    def __init__(self, values, padding=0):
        values = np.asarray(values)
        self.by_columns = values.ndim > 1
        lines = values.mT if self.by_columns else np.atleast_1d(values)
        self.length = lines.shape[-1]
        self.ld = max(self.length + padding, 1)
        self.stored = np.full((*lines.shape[:-1], self.ld), self.GUARD, values.dtype)
        self.stored[..., : self.length] = lines
        self.stride = self.ld * lines.shape[-2] if self.by_columns else self.ld
        self.type = DATA_TYPES.get(values.dtype.type)
        self.address = cuda.output("Malloc", max(self.stored.nbytes, 1), at=0)
        cuda.Memcpy(self.address, self.stored, self.stored.nbytes, "cudaMemcpyHostToDevice")

    def __int__(self):
        return self.address

    def get(self):
        stored = np.empty_like(self.stored)
        cuda.Memcpy(stored, self.address, stored.nbytes, "cudaMemcpyDeviceToHost")
        assert (stored[..., self.length :] == self.GUARD).all(), "the padding was overwritten"
        if "PRINT_DIGESTS" in os.environ:  # for deterministic_test.py
            print(zlib.crc32(stored.tobytes()))
        lines = stored[..., : self.length]
        return lines.mT if self.by_columns else lines

    def addresses(self):
        return self.address + np.arange(len(self.stored)) * self.stored[0].nbytes

    def members(self):
        """The array of a batch's addresses."""
        return Device(self.addresses())


def padded(values):
    return Device(values, padding=3)


def blank(dtype, *shape):
    """For an output, which must not be read."""
    return padded(np.full(shape, np.nan if np.issubdtype(dtype, np.inexact) else 77, dtype))


def random(dtype, *shape):
    values = generator.uniform(-1, 1, (*shape, 2))
    if np.issubdtype(dtype, np.complexfloating):
        return (values[..., 0] + 1j * values[..., 1]).astype(dtype)
    return (values[..., 0] * (1 if np.issubdtype(dtype, np.floating) else 127)).astype(dtype)


def real_of(dtype):
    return np.finfo(dtype).dtype.type


def wide(values):
    return np.asarray(values).astype(np.complex128 if np.iscomplexobj(values) else np.float64)


def adjoint(a):
    return a.mT.conj()


def to_bfloat(values):
    """NumPy has no such type, so these are its bits."""
    return (values.astype(np.float32).view(np.uint32) >> 16).astype(np.uint16)


def from_bfloat(bits):
    return (bits.astype(np.uint32) << 16).view(np.float32)


class MathTest(unittest.TestCase):
    def setUp(self):
        generator.bit_generator.state = np.random.default_rng(1).bit_generator.state

    def close(self, actual, expected, roundings=20):
        """Within so many roundings of the largest element, in the type of `actual`."""
        actual = actual.get() if isinstance(actual, Device) else np.asarray(actual)
        bound = roundings * float(np.finfo(actual.dtype).eps) * np.abs(expected).max(initial=0)
        np.testing.assert_allclose(wide(actual), expected, rtol=0, atol=bound, equal_nan=False)

    def equal(self, actual, expected):
        actual = actual.get() if isinstance(actual, Device) else actual
        np.testing.assert_array_equal(actual, expected)

    @contextlib.contextmanager
    def fails(self, library, status):
        with self.assertRaises(StatusError) as raised:
            yield
        self.assertEqual(raised.exception.status, library.value(status))

    def new_stream(self):
        stream = cuda.output("StreamCreate")
        self.addCleanup(cuda.StreamDestroy, stream)
        return stream

    def captured(self, stream, work):
        """Returns a function that launches the work's graph, and waits for it."""
        cuda.StreamBeginCapture(stream, "cudaStreamCaptureModeGlobal")
        work()
        graph = cuda.output("GraphInstantiate", cuda.output("StreamEndCapture", stream), 0, at=0)

        def launch():
            cuda.GraphLaunch(graph, stream)
            cuda.StreamSynchronize(stream)

        return launch
