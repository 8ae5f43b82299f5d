"""sharer.py CASE [NAME=VALUE...] shares memory with a copy of itself, which gets those variables.

It prints "ok", or the name of the first error in either process.
"""

import os
import socket
import subprocess
import sys
from ctypes import CDLL, Structure, byref, c_char_p, c_int, c_ubyte, c_uint, c_uint64

GIBIBYTE, GRANULE = 1 << 30, 2 << 20
PINNED = FILE_DESCRIPTOR = ON_DEVICE = LAZY_PEERS = 1
READ_WRITE = 3
cuda = CDLL("libcuda.so.1")


class Handle(Structure):
    _fields_ = (("bytes", c_ubyte * 64),)


def call(name, *arguments):
    if error := getattr(cuda, name)(*arguments):
        text = c_char_p()
        cuda.cuGetErrorName(error, byref(text))
        print(text.value.decode())
        sys.exit(sys.argv[1] in PEERS)


def result(name, kind, *arguments):
    value = kind()
    call(name, byref(value), *arguments)
    return value


def write(address, word):
    call("cuMemsetD32_v2", c_uint64(address), word, c_uint64(1))
    call("cuCtxSynchronize")


def read(address):
    return result("cuMemcpyDtoH_v2", c_uint, c_uint64(address), c_uint64(4)).value


def run_peer(*arguments, **options):
    variables = os.environ | dict(each.split("=") for each in sys.argv[2:])
    command = [sys.executable, "-B", __file__, *map(str, arguments)]
    if subprocess.run(command, env=variables, check=False, **options).returncode:
        sys.exit()


def allocation(size, frees=False):
    address = result("cuMemAlloc_v2", c_uint64, c_uint64(size))
    handle = result("cuIpcGetMemHandle", Handle, address)
    places = 0, size - 4
    for place in places:
        write(address.value + place, 1 + place % 7)
    if frees:
        call("cuMemFree_v2", address)
    run_peer("peer-opens", bytes(handle).hex(), *places)
    assert [read(address.value + place) for place in places] == [11 + it % 7 for it in places]


def peer_opens(handle, *places):
    handle = Handle.from_buffer_copy(bytes.fromhex(handle))
    address = result("cuIpcOpenMemHandle_v2", c_uint64, handle, LAZY_PEERS)
    assert address.value % 256 == 0
    for place in map(int, places):
        write(address.value + place, read(address.value + place) + 10)
    call("cuIpcCloseMemHandle", address)


def mapped(memory):
    size, zero = c_uint64(GRANULE), c_uint64(0)
    address = result("cuMemAddressReserve", c_uint64, size, zero, zero, zero)
    call("cuMemMap", address, size, zero, memory, zero)
    call("cuMemSetAccess", address, size, (c_int * 3)(ON_DEVICE, 0, READ_WRITE), c_uint64(1))
    return address.value


def orphan():
    ours, theirs = socket.socketpair()
    run_peer("peer-exports", theirs.fileno(), pass_fds=[theirs.fileno()])
    _, (descriptor,), _, _ = socket.recv_fds(ours, 1, 1)
    first, second = (
        mapped(
            result(
                "cuMemImportFromShareableHandle", c_uint64, c_uint64(descriptor), FILE_DESCRIPTOR
            )
        )
        for _ in range(2)
    )
    os.close(descriptor)
    write(first, read(first) + 1)
    assert read(second) == 42


def peer_exports(channel):
    properties = (c_int * 8)(PINNED, FILE_DESCRIPTOR, ON_DEVICE)
    memory = result("cuMemCreate", c_uint64, c_uint64(GRANULE), properties, c_uint64(0))
    write(mapped(memory), 41)
    file = result("cuMemExportToShareableHandle", c_int, memory, FILE_DESCRIPTOR, c_uint64(0))
    socket.send_fds(socket.socket(fileno=int(channel)), [b"m"], [file.value])


CASES = {
    "small": lambda: allocation(1000),
    "huge": lambda: allocation(5 * GIBIBYTE),
    "freed": lambda: allocation(1000, frees=True),
    "orphan": orphan,
}
PEERS = {"peer-opens": peer_opens, "peer-exports": peer_exports}

call("cuInit", 0)
call("cuCtxSetCurrent", result("cuDevicePrimaryCtxRetain", c_uint64, 0))
if sys.argv[1] in PEERS:
    PEERS[sys.argv[1]](*sys.argv[2:])
else:
    CASES[sys.argv[1]]()
    print("ok")
