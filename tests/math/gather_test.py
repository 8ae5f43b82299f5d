"""Calls for one matrix each, which a stream may hold back and run as a batch."""

import ctypes
import itertools
import os
import re
import subprocess
import sys
import threading
import time
import unittest
from pathlib import Path

import numpy as np
from harness import (
    PRECISIONS,
    Device,
    adjoint,
    blank,
    cuda,
    padded,
    random,
    real_of,
    wide,
)
from spectral_test import LOWER, TYPED_WORK, VECTORS, WORK, Spectral, hard_matrices, solver

handle = solver.output("DnCreate")
NON_BLOCKING = 1
FEW = {p: PRECISIONS[p] for p in "SZ"}


def apart(matrices):
    """Each in an allocation of its own."""
    return [padded(it) for it in matrices]


def blanks(count, t, *shape):
    return [blank(t, *shape) for _ in range(count)]


def stacked(operands):
    return np.stack([it.get() for it in operands])


def definite(t, count, n):
    a = random(t, count, n, n)
    return (a @ adjoint(a) + n * np.eye(n)).astype(t)


def cholesky(on, a, info):
    solver.DnSpotrf(on, LOWER, a.length, a, a.ld, *WORK, info)


class Routines(Spectral):
    def test_eigenvalues(self):
        for (p, t), n in itertools.product(FEW.items(), (5, 40)):
            a = hard_matrices(t, n, n, hermitian=True)[:21]
            a[7, 2, 1] = np.nan
            da, w, info = apart(a), blanks(21, real_of(t), n), blanks(21, np.int32, 1)
            for it, values, code in zip(da, w, info, strict=True):
                name = f"Dn{p}{'sy' if p in 'SD' else 'he'}evj"
                solver[name](handle, VECTORS, LOWER, n, it, it.ld, values, *WORK, code, None)
            fine = np.arange(21) != 7
            self.equal(stacked(info)[:, 0] == 0, fine)
            z = stacked(da)[fine]
            self.check(a[fine], z, stacked(w)[fine], z, np.linalg.eigvalsh)

    def test_singular_values_whose_vectors_replace_the_matrix(self):
        for (p, t), (m, n) in itertools.product(FEW.items(), ((7, 3), (45, 35))):
            a = random(t, 4, m, n)
            da, s, vt = apart(a), blanks(4, real_of(t), n), blanks(4, t, n, n)
            for it, values, right in zip(da, s, vt, strict=True):
                results = (values, None, m, right, right.ld, *WORK, None, None)
                solver[f"Dn{p}gesvd"](handle, "O", "S", m, n, it, it.ld, *results)
            self.check(a, stacked(da), stacked(s), adjoint(stacked(vt)), np.linalg.svdvals)

    def test_lu_with_pivots_of_64_bits(self):
        a, b = definite(np.float32, 5, 37)[:, ::-1], random(np.float32, 5, 37, 2)
        da, db, pivots, info = apart(a), apart(b), blanks(5, np.int64, 37), blank(np.int32, 1)
        for it, rows in zip(da, pivots, strict=True):
            operands = (it.type, it, it.ld, rows, it.type, *TYPED_WORK, info)
            solver.DnXgetrf(handle, None, 37, 37, *operands)
        for it, rows, x in zip(da, pivots, db, strict=True):
            operands = (it.type, it, it.ld, rows, x.type, x, x.ld, info)
            solver.DnXgetrs(handle, None, "OP_N", 37, 2, *operands)
        self.close(stacked(db), np.linalg.solve(wide(a), b))

    def test_solutions_that_share_a_factor(self):
        a, b = definite(np.float32, 1, 9)[0], random(np.float32, 6, 9, 1)
        da, db, info = padded(a), apart(b), blank(np.int32, 1)
        cholesky(handle, da, info)
        for x in db:
            solver.DnSpotrs(handle, LOWER, 9, 1, da, da.ld, x, x.ld, info)
        self.close(stacked(db), np.linalg.solve(wide(a), b))

    def test_qr(self):
        a = random(np.float32, 4, 11, 6)
        da, dc, tau, info = apart(a), apart(a), blanks(4, np.float32, 6), blank(np.int32, 1)
        for it, factors in zip(da, tau, strict=True):
            solver.DnSgeqrf(handle, 11, 6, it, it.ld, factors, *WORK, info)
        for it, factors, c in zip(da, tau, dc, strict=True):
            operands = (it, it.ld, factors, c, c.ld, *WORK, info)
            solver.DnSormqr(handle, "SIDE_LEFT", "OP_T", 11, 6, 6, *operands)
        for it, factors in zip(da, tau, strict=True):
            solver.DnSorgqr(handle, 11, 6, 6, it, it.ld, factors, *WORK, info)
        r = stacked(dc)
        self.close(r, np.triu(r))
        self.close(a, wide(stacked(da)) @ r[:, :6])

    def test_more_calls_than_one_batch_takes(self):
        count = 1500
        da, info = Device(np.arange(1, count + 1, dtype=np.float32) ** 2), blank(np.int32, count)
        for index in range(count):
            solver.DnSpotrf(handle, LOWER, 1, int(da) + 4 * index, 1, *WORK, int(info) + 4 * index)
        self.close(da, np.arange(1, count + 1))
        self.equal(info, 0)


class Order(Spectral):
    """The Cholesky factor of a number is its square root, so a result counts the calls on it."""

    def setUp(self):
        super().setUp()
        self.numbers = apart(np.full((4, 1, 1), 256, np.float32))
        self.info = blank(np.int32, 1)

    def start(self, stream):
        own = solver.output("DnCreate")
        solver.DnSetStream(own, stream)
        for number in self.numbers:
            cholesky(own, number, self.info)
        return own

    def unordered_stream(self):
        stream = cuda.output("StreamCreateWithFlags", NON_BLOCKING, at=0)
        self.addCleanup(cuda.StreamDestroy, stream)
        return stream

    def last_number(self, stream):
        seen = np.zeros(1, np.float32)
        cuda.MemcpyAsync(seen, self.numbers[-1], 4, "cudaMemcpyDeviceToHost", stream)
        cuda.StreamSynchronize(stream)
        return seen.item()

    def test_calls_that_overlap_keep_their_order(self):
        for index in (0, 1, 2, 1, 3, 1, 2):
            cholesky(handle, self.numbers[index], self.info)
        self.equal(stacked(self.numbers).ravel(), [16, 2, 4, 16])

    def test_a_call_may_read_what_a_held_one_writes(self):
        first, a, b, c = self.numbers
        for factor, x in ((padded(np.float32([[1]])), first), (padded(np.float32([[8]])), a)):
            solver.DnSpotrs(handle, LOWER, 1, 1, factor, factor.ld, x, x.ld, self.info)
        for factor, x in ((a, b), (c, a)):
            solver.DnSpotrs(handle, LOWER, 1, 1, factor, factor.ld, x, x.ld, self.info)
        self.equal(stacked(self.numbers).ravel(), [256, 4 / 256**2, 16, 256])

    def test_a_shared_info_is_the_last_calls(self):
        for signs, code in (((1, -1, -1, 1), 0), ((1, 1, 1, -1), 1)):
            for number in apart(np.float32(signs).reshape(4, 1, 1)):
                cholesky(handle, number, self.info)
            self.equal(self.info, code)

    def test_each_way_to_wait_releases_them(self):
        def by_query(stream):
            while cuda.file.cudaStreamQuery(ctypes.c_void_p(stream)) != 0:
                time.sleep(0.001)

        def by_event(stream):
            event = cuda.output("EventCreate")
            cuda.EventRecord(event, stream)
            cuda.EventSynchronize(event)

        def by_thread(stream):
            thread = threading.Thread(target=cuda.StreamSynchronize, args=(stream,))
            thread.start()
            thread.join()

        def by_device(_):
            cuda.DeviceSynchronize()

        def by_legacy_stream(_):
            cuda.StreamSynchronize(None)

        for wait in (by_query, by_event, by_thread, by_device, by_legacy_stream):
            with self.subTest(wait=wait.__name__):
                self.setUp()
                stream = self.new_stream()
                self.start(stream)
                wait(stream)
                self.assertEqual(self.last_number(self.unordered_stream()), 16)

    def test_a_blocking_stream_comes_after_the_legacy_one(self):
        stream = self.new_stream()
        self.start(None)
        self.assertEqual(self.last_number(stream), 16)

    def test_a_stream_that_is_destroyed_still_runs_them(self):
        stream = cuda.output("StreamCreateWithFlags", NON_BLOCKING, at=0)
        self.start(stream)
        cuda.StreamDestroy(stream)
        cuda.DeviceSynchronize()
        self.equal(stacked(self.numbers), 16)

    def test_a_capture_takes_only_its_own_calls(self):
        stream = self.unordered_stream()
        own = self.start(stream)
        launch = self.captured(
            stream, lambda: [cholesky(own, it, self.info) for it in self.numbers[1:]]
        )
        self.assertEqual(self.last_number(stream), 16)
        launch()
        self.equal(stacked(self.numbers).ravel(), [16, 4, 4, 4])

    def test_the_host_may_watch_pinned_memory(self):
        address = cuda.output("MallocHost", 16, at=0)
        codes = (ctypes.c_int32 * 4).from_address(address)
        codes[:] = [7] * 4
        for index, number in enumerate(self.numbers):
            cholesky(handle, number, address + 4 * index)
        deadline = time.monotonic() + 120
        while codes[3] != 0 and time.monotonic() < deadline:
            time.sleep(0.001)
        self.assertEqual(list(codes), [0] * 4)


class Counts(unittest.TestCase):
    def test_fifty_calls_are_two_pieces_of_work(self):
        program = (
            "from gather_test import *\n"
            "info = blank(np.int32, 1)\n"
            "for a in apart(definite(np.float32, 50, 3)): cholesky(handle, a, info)\n"
            "cuda.DeviceSynchronize()"
        )
        launcher = Path(os.environ["LIBRARY_FOLDER"]).parents[1] / "bin" / "anywarp"
        profile = subprocess.run(
            [launcher, "run", "--profile", "--", sys.executable, "-B", "-c", program],
            cwd=Path(__file__).parent,
            env=os.environ | {"ANYWARP_DETERMINISTIC": "0"},  # which holds no call back
            capture_output=True,
            text=True,
            check=True,
        ).stderr
        counts = re.findall(
            r"^ *(\d+) .*(?:cusolverDnSpotrf|[cC]holesky\w*)$", profile, re.MULTILINE
        )
        self.assertEqual(counts, ["2"], profile)


if __name__ == "__main__":
    unittest.main()
