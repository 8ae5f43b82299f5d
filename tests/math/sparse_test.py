"""cuSPARSE."""

import contextlib
import itertools
import subprocess
import sys
import unittest

import numpy as np
from harness import (
    OPERATIONS,
    PRECISIONS,
    Device,
    Library,
    MathTest,
    StatusError,
    adjoint,
    blank,
    cuda,
    generator,
    padded,
    random,
    wide,
)

sparse = Library("cusparse", "cusparse.h")
handle = sparse.output("Create")
general = sparse.output("CreateMatDescr")
OPS = dict(enumerate(OPERATIONS.values()))
INDEX_TYPES = {np.int32: "INDEX_32I", np.int64: "INDEX_64I"}
BUFFER = 256


def scattered(t, *shape, density=0.3):
    return random(t, *shape) * (generator.random(shape) < density)


def dominant(t, n):
    return scattered(t, n, n) + n * np.eye(n, dtype=t)


def csr_of(a):
    rows, columns = np.nonzero(a)
    return np.searchsorted(rows, np.arange(len(a) + 1)), columns, a[rows, columns]


def arrays_of(a, format):
    if format == "Coo":
        return (*np.nonzero(a), a[a != 0])
    if format == "Bsr":  # of 2 by 2, by columns
        blocks = a.reshape(len(a) // 2, 2, -1, 2).transpose(0, 2, 3, 1)
        present = blocks.any((2, 3))
        return (*csr_of(present)[:2], blocks[present].ravel())
    return csr_of(a.T if format == "Csc" else a)


class Sparse:
    def __init__(self, a, format="Csr", index=np.int32, base=0):
        starts, indices, values = arrays_of(a, format)
        self.starts, self.indices = (padded((it + base).astype(index)) for it in (starts, indices))
        self.values, self.entries = padded(values), len(indices)
        self.legacy = (self.values, self.starts, self.indices)
        sizes = (*a.shape, self.entries)
        kinds = [INDEX_TYPES[index]] * (1 if format == "Coo" else 2) + [base, self.values.type]
        if format == "Bsr":
            sizes, kinds = (*np.array(a.shape) // 2, self.entries, 2, 2), [*kinds, "ORDER_COL"]
        arrays = (self.starts, self.indices, self.values)
        self.handle = sparse.output(f"Create{format}", *sizes, *arrays, *kinds, at=0)

    def __int__(self):
        return self.handle

    def make_room(self, format="Csr"):
        entries = sparse.output("SpMatGetSize", self, *np.zeros((2, 1), np.int64))
        self.indices, self.values = (
            blank(np.int32, entries),
            blank(self.values.stored.dtype, entries),
        )
        self.starts = blank(np.int32, entries) if format == "Coo" else self.starts
        sparse[f"{format}SetPointers"](self, self.starts, self.indices, self.values)


class Dense:
    def __init__(self, values, by_rows=False):
        self.by_rows, self.device = by_rows, padded(values.mT if by_rows else values)
        if values.ndim == 1:
            self.handle = sparse.output(
                "CreateDnVec", len(values), self.device, self.device.type, at=0
            )
            return
        stored = (self.device.ld, self.device, self.device.type, 2 if by_rows else 1)
        self.handle = sparse.output("CreateDnMat", *values.shape[-2:], *stored, at=0)
        if values.ndim == 3:
            sparse.DnMatSetStridedBatch(self, len(values), self.device.stride)

    def __int__(self):
        return self.handle

    def get(self):
        return self.device.get().mT if self.by_rows else self.device.get()


def spmv(op, alpha, a, x, beta, y, on=handle):
    sparse.SpMV(on, op, alpha, a, x, beta, y, a.values.type, 0, BUFFER)


def multiply_with_a_wild_index():
    a, x, one = Sparse(np.eye(3, dtype=np.float32)), np.ones(3, np.float32), np.float32(1)
    sparse.CsrSetPointers(a, a.starts, Device(np.int32([0, 1 << 30, 2])), a.values)
    spmv(0, one, a, Dense(x), one, Dense(x))
    cuda.DeviceSynchronize()


def convert_with_a_wild_index(name):
    a, out = Sparse(np.eye(3, dtype=np.float32)), Sparse(np.eye(3, dtype=np.float32))
    wild = Device(np.int32([0, 1 << 30, 2, 3]))
    if name == "offset":
        sparse.Xcsr2coo(handle, wild, 3, 3, out.indices, 0)
    elif name == "column":
        arrays = (a.values, a.starts, wild, *out.legacy)
        sparse.Csr2cscEx2(handle, 3, 3, 3, *arrays, "R_32F", 1, 0, 1, BUFFER)
    else:
        sparse.DenseToSparse_convert(handle, Dense(np.ones((3, 3), np.float32)), out, 0, BUFFER)


class SparseTest(MathTest):
    def holds(self, arrays, expected, format="Csr"):
        values, starts, indices = (it.get() for it in arrays)
        for found, wanted in zip((starts, indices), arrays_of(expected, format)[:2], strict=True):
            self.equal(found, wanted)
        self.close(values, arrays_of(expected, format)[2])


class Products(SparseTest):
    def test_with_a_vector(self):
        formats = ("Csr", "Csc", "Coo", "Bsr")
        for t, format, op in itertools.product(PRECISIONS.values(), formats, OPS):
            for index, base, beta, density in ((np.int32, 0, 0, 0.05), (np.int64, 1, 3, 0.6)):
                with self.subTest(t=t, format=format, op=op, base=base):
                    a = scattered(t, 300, 70, density=density)
                    x, y = (random(t, n) for n in OPS[op](a).shape[::-1])
                    dy = Dense(y if beta else y * np.nan)
                    spmv(op, t(2), Sparse(a, format, index, base), Dense(x), t(beta), dy)
                    self.close(dy.get(), 2 * OPS[op](wide(a)) @ x + beta * y)

    def test_padded_formats(self):
        values, x, one = Device(np.arange(1, 9.0)), np.arange(1, 5.0), np.float64(1)
        kinds = ("INDEX_32I", 0, "R_64F")
        blocked = (4, 4, 2, 2, Device(np.int32([1, -1])), values, *kinds)
        starts, indices = Device(np.int32([0, 4, 6])), Device(np.int32([0, 1, 3, -1, -1, 2]))
        sliced = (4, 4, 4, 6, 2, starts, indices, values, "INDEX_32I", *kinds)
        for name, arguments, expected in (
            ("BlockedEll", blocked, [11, 25, 0, 0]),
            ("SlicedEll", sliced, [13, 4, 0, 18]),
        ):
            a, y = sparse.output(f"Create{name}", *arguments, at=0), Dense(x * 0)
            sparse.SpMV(handle, 0, one, a, Dense(x), one, y, "R_64F", 0, BUFFER)
            self.equal(y.get(), expected)

    def test_with_batches_of_matrices(self):
        t, both = np.complex64, (False, True)
        for op_a, op_b, *by_rows in itertools.product(OPS, OPS, both, both):
            a, b, c = scattered(t, 20, 20), random(t, 3, 20, 20), random(t, 3, 20, 20)
            dc = Dense(c, by_rows[1])
            operands = (t(2j), Sparse(a), Dense(b, by_rows[0]), t(-1), dc)
            sparse.SpMM(handle, op_a, op_b, *operands, "C_32F", 0, BUFFER)
            self.close(dc.get(), 2j * OPS[op_a](wide(a)) @ OPS[op_b](b) - c)

    def test_halves_are_summed_in_float(self):
        a, x, y = (
            np.ones((2, 3000), np.float16),
            np.ones(3000, np.float16),
            Dense(np.float16([0, 0])),
        )
        one = np.float32(1)
        sparse.SpMV(handle, 0, one, Sparse(a), Dense(x), one, y, "R_32F", 0, BUFFER)
        self.equal(y.get(), 3000)

    def test_sampled(self):
        for t, format in itertools.product(PRECISIONS.values(), ("Csr", "Coo")):
            a, b, c = random(t, 7, 30), random(t, 7, 20), scattered(t, 30, 20)
            dc = Sparse(c, format)
            operands = (t(2), Dense(a), Dense(b, True), t(3), dc, dc.values.type)
            sparse.SDDMM(handle, 1, 0, *operands, 0, BUFFER)
            self.close(dc.values, (2 * wide(a).T @ b + 3 * c)[c != 0])

    def test_of_two_sparse_matrices(self):
        for t in PRECISIONS.values():
            a, b = scattered(t, 90, 40, density=0.1), scattered(t, 40, 50, density=0.1)
            c, size = Sparse(np.zeros((90, 50), t)), np.zeros(1, np.int64)
            operands = (handle, 0, 0, t(2), Sparse(a), Sparse(b), t(0), c, c.values.type, 0)
            progress = sparse.output("SpGEMM_createDescr")
            for step, buffer in itertools.product(("workEstimation", "compute"), (None, BUFFER)):
                sparse[f"SpGEMM_{step}"](*operands, progress, size, buffer)
            c.make_room()
            sparse.SpGEMM_copy(*operands, progress)
            self.holds((c.values, c.starts, c.indices), 2 * wide(a) @ b)

    def test_a_graph_reads_the_devices_scalars(self):
        own, stream, a = sparse.output("Create"), self.new_stream(), scattered(np.float64, 9, 9)
        sparse.SetStream(own, stream)
        sparse.SetPointerMode(own, "POINTER_MODE_DEVICE")
        y = Dense(np.zeros(9))
        operands = (Device(2.0), Sparse(a), Dense(np.ones(9)), Device(1.0), y)
        launch = self.captured(stream, lambda: spmv(0, *operands, own))
        launch()
        launch()
        self.close(y.get(), 4 * a.sum(1))

    def test_sparse_vectors(self):
        x, y, at = random(np.complex64, 3), random(np.complex64, 9), np.int32([7, 1, 4])
        values, dy = padded(x), Dense(y)
        dx = sparse.output(
            "CreateSpVec", 9, 3, Device(at + 1), values, "INDEX_32I", 1, "C_32F", at=0
        )
        dot = sparse.output("SpVV", handle, 2, dx, dy, "C_32F", BUFFER, at=4, dtype=np.complex64)
        self.close(np.complex64(dot), np.vdot(wide(x), y[at]))
        sparse.Axpby(handle, np.complex64(2), dx, np.complex64(-1), dy)
        self.close(dy.get()[at], 2 * x - y[at])
        sparse.Scatter(handle, dx, dy)
        self.equal(dy.get()[[0, *at]], [-y[0], *x])
        sparse.Gather(handle, Dense(y), dx)
        self.equal(values, y[at])

    def test_bad_arguments(self):
        a, x, one = Sparse(np.eye(3)), Dense(np.ones(3)), np.float64(1)
        for status, call in (
            ("INVALID_VALUE", lambda: spmv(0, one, a, Dense(np.ones(4)), one, x)),
            ("INVALID_VALUE", lambda: spmv(3, one, a, x, one, x)),
            ("INVALID_VALUE", lambda: spmv(0, one, a, a, one, x)),
            ("INVALID_VALUE", lambda: spmv(0, one, a, x, one, x, None)),
            ("NOT_INITIALIZED", lambda: spmv(0, one, a, x, one, x, 8)),
            ("NOT_SUPPORTED", lambda: sparse.SpMV(handle, 0, one, a, x, one, x, "R_32F", 0, 0)),
        ):
            with self.fails(sparse, f"STATUS_{status}"):
                call()

    def test_a_wild_index_is_an_error_of_the_context(self):
        for name in ("product", "offset", "column", "room"):
            command = [sys.executable, __file__, "wild", name]
            child = subprocess.run(command, capture_output=True, check=False)
            self.assertIn(b"StatusError: cudaDeviceSynchronize", child.stderr, name)


class Conversions(SparseTest):
    def test_to_and_from_dense(self):
        for format, by_rows in itertools.product(("Csr", "Csc", "Coo"), (False, True)):
            a = scattered(np.float16, 40, 33)
            made, back = Sparse(a * 0, format), Dense(a + 1, not by_rows)
            sparse.DenseToSparse_analysis(handle, Dense(a, by_rows), made, 0, BUFFER)
            made.make_room(format)
            sparse.DenseToSparse_convert(handle, Dense(a, by_rows), made, 0, BUFFER)
            self.holds((made.values, made.starts, made.indices), a, format)
            sparse.SparseToDense(handle, made, back, 0, BUFFER)
            self.equal(back.get(), a)

    def test_dense_matrices_of_each_type_and_of_thousands_of_pieces(self):
        """A negative zero is no entry. A NaN, a subnormal number and an imaginary one are."""
        for t, shape, format, index in (
            (np.float32, (70, 500), "Csr", np.int64),
            (np.complex64, (1100, 3), "Coo", np.int32),
            (np.complex128, (65, 33), "Csc", np.int32),
            (np.int8, (1, 64), "Csr", np.int32),
        ):
            a = scattered(t, *shape)
            a[0, :3] = (
                (-128, 0, 1) if t == np.int8 else (-0.0, np.nan, np.finfo(t).smallest_subnormal)
            )
            a[-1, -1] = 1j if np.iscomplexobj(a) else 1
            made, wanted = Sparse(a, format, index, 1), Sparse(a, format, index, 1)
            counted = Sparse(np.zeros_like(a), format)
            sparse.DenseToSparse_analysis(handle, Dense(a), counted, 0, BUFFER)
            entries = sparse.output("SpMatGetSize", counted, *np.zeros((2, 1), np.int64))
            self.assertEqual(entries, np.count_nonzero(a))
            arrays = [blank(it.stored.dtype, it.length) for it in made.legacy]
            sparse[f"{format}SetPointers"](made, *arrays[1:], arrays[0])
            sparse.DenseToSparse_convert(handle, Dense(a, True), made, 0, BUFFER)
            for found, expected in zip(arrays, wanted.legacy, strict=True):
                self.equal(found, expected.get())
            back = Dense(np.ones_like(a))
            sparse.SparseToDense(handle, made, back, 0, BUFFER)
            self.equal(back.get(), a)

    def test_indices_from_one_with_empty_rows_over_many_blocks(self):
        for density in (0, 0.03):
            a = scattered(np.float64, 300, 290, density=density)
            a[:2] = a[100:120] = a[-1] = a[:, -1] = 0
            da, csc, wanted = Sparse(a, base=1), self.room_for(a, "Csc"), Sparse(a, "Csc", base=1)
            sizes = (handle, *a.shape, da.entries)
            sparse.Csr2cscEx2(*sizes, *da.legacy, *csc, "R_64F", 1, 1, 1, BUFFER)
            for found, expected in zip(csc, wanted.legacy, strict=True):
                self.equal(found, expected.get())
            rows, starts = blank(np.int32, da.entries), blank(np.int32, 301)
            sparse.Xcsr2coo(handle, da.starts, da.entries, 300, rows, 1)
            self.equal(rows, np.nonzero(a)[0] + 1)
            sparse.Xcoo2csr(handle, rows, da.entries, 300, starts, 1)
            self.equal(starts, da.starts.get())

    def test_a_sort_leaves_alone_what_is_in_no_row(self):
        columns, order = generator.integers(0, 99, 700, np.int32), np.arange(700, dtype=np.int32)
        arrays = (Device(np.int32([5, 300, 690])), padded(columns), padded(order))
        sparse.Xcsrsort(handle, 2, 99, 700, general, *arrays, BUFFER)
        for first, end in ((5, 300), (300, 690)):
            order[first:end] = first + np.argsort(columns[first:end], kind="stable")
        self.equal([it.get() for it in arrays[1:]], [columns[order], order])

    def room_for(self, a, format="Csr"):
        starts, indices, values = (len(it) for it in arrays_of(a, format))
        return blank(a.dtype, values), blank(np.int32, starts), blank(np.int32, indices)

    def test_between_sparse_formats(self):
        a = scattered(np.complex128, 40, 34, density=0.1)
        da, csc, bsr = Sparse(a), self.room_for(a, "Csc"), self.room_for(a, "Bsr")
        sparse.Csr2cscEx2(handle, 40, 34, da.entries, *da.legacy, *csc, "C_64F", 1, 0, 1, BUFFER)
        self.holds(csc, a, "Csc")
        pattern = (general, *da.legacy[1:], 2, general, bsr[1])
        self.assertEqual(sparse.output("Xcsr2bsrNnz", handle, 1, 40, 34, *pattern), bsr[2].length)
        sparse.Zcsr2bsr(handle, 1, 40, 34, general, *da.legacy, 2, general, *bsr)
        self.holds(bsr, a, "Bsr")
        covered = np.kron(a.reshape(20, 2, 17, 2).any((1, 3)), np.ones((2, 2), a.dtype))
        csr = self.room_for(covered)
        sparse.Zbsr2csr(handle, 1, 20, 17, general, *bsr, 2, general, *csr)
        self.equal(csr[0], a[covered != 0])
        rows, starts = blank(np.int32, da.entries), blank(np.int32, 41)
        sparse.Xcsr2coo(handle, da.starts, da.entries, 40, rows, 0)
        self.equal(rows, np.nonzero(a)[0])
        sparse.Xcoo2csr(handle, rows, da.entries, 40, starts, 0)
        self.equal(starts, da.starts.get())

    def test_sums_and_compression(self):
        a, b = scattered(np.float32, 30, 20), scattered(np.float32, 30, 20)
        da, db, c = Sparse(a), Sparse(b), self.room_for(a + b)
        patterns = [part for it in (da, db) for part in (general, it.entries, *it.legacy[1:])]
        count = sparse.output("Xcsrgeam2Nnz", handle, 30, 20, *patterns, general, c[1], 0, at=13)
        self.assertEqual(count, c[0].length)
        terms = [
            part for it in (da, db) for part in (np.float32(2), general, it.entries, *it.legacy)
        ]
        sparse.Scsrgeam2(handle, 30, 20, *terms, general, *c, BUFFER)
        self.holds(c, 2 * wide(a) + 2 * b)

        kept, counts = a * (abs(a) > 0.5), blank(np.int32, 30)
        total = sparse.output(
            "Snnz_compress", handle, 30, general, *da.legacy[:2], counts, 0.5, at=6
        )
        self.equal([total, *counts.get()], [np.count_nonzero(kept), *np.count_nonzero(kept, 1)])
        c = self.room_for(kept)
        source = (general, da.values, da.indices, da.starts, da.entries, counts)
        sparse.Scsr2csr_compress(handle, 30, 20, *source, c[0], c[2], c[1], 0.5)
        self.holds(c, kept)
        sparse.output("Snnz", handle, 1, 20, 30, general, Device(a.T), 20, counts)
        self.equal(counts, np.count_nonzero(a, 1))

    def test_sorts_are_stable(self):
        for n in (200, 256, 1025, 3000):
            rows, columns = generator.integers(0, 9, (2, n), np.int32)
            for name, keys in (("ByRow", (columns, rows)), ("ByColumn", (rows, columns))):
                arrays = (padded(rows), padded(columns), blank(np.int32, n))
                sparse.CreateIdentityPermutation(handle, n, arrays[2])
                sparse[f"Xcoosort{name}"](handle, 9, 9, n, *arrays, BUFFER)
                order = np.lexsort(keys)
                self.equal([it.get() for it in arrays], [rows[order], columns[order], order])
            arrays = (Device(np.int32([0, 50, 50, n])), padded(columns), padded(rows))
            sparse.Xcsrsort(handle, 3, 9, n, general, *arrays, BUFFER)
            order = np.lexsort((columns, np.arange(n) >= 50))
            self.equal([it.get() for it in arrays[1:]], [columns[order], rows[order]])


class Solvers(SparseTest):
    def test_triangles(self):
        cases = itertools.product(PRECISIONS.values(), OPS, (0, 1), (0, 1), ("Csr", "Coo"))
        for t, op, upper, unit, format in cases:
            a, b = dominant(t, 20) / 20, random(t, 20, 35)
            da, triangle = Sparse(a, format), wide(np.triu(a) if upper else np.tril(a))
            sparse.SpMatSetAttribute(da, "SPMAT_FILL_MODE", np.int32(upper), 4)
            sparse.SpMatSetAttribute(da, "SPMAT_DIAG_TYPE", np.int32(unit), 4)
            if unit:
                np.fill_diagonal(triangle, 1)
            for name, ops, sides in (("SpSV", (op,), b[:, 0]), ("SpSM", (op, 0), b)):
                x, progress = Dense(sides), sparse.output(f"{name}_createDescr")
                operands = (handle, *ops, t(2), da, x, x, da.values.type, 0, progress)
                sparse[f"{name}_analysis"](*operands, BUFFER)
                sparse[f"{name}_solve"](*operands)
                self.close(x.get(), np.linalg.solve(OPS[op](triangle), 2 * sides))

    def test_incomplete_factors_agree_on_the_pattern(self):
        for (p, t), kind in itertools.product(PRECISIONS.items(), ("ilu", "ic")):
            a = dominant(t, 30)
            a = a + adjoint(a)
            da, progress = Sparse(a), sparse.output(f"CreateCsr{kind}02Info")
            for step in ("_analysis", ""):
                operands = (30, da.entries, general, *da.legacy, progress, 0, BUFFER)
                sparse[f"{p}csr{kind}02{step}"](handle, *operands)
            position = sparse.output(f"Xcsr{kind}02_zeroPivot", handle, progress, dtype=np.int32)
            self.assertEqual(position, -1)
            f = np.zeros_like(wide(a))
            f[a != 0] = da.values.get()
            lower = np.tril(f) if kind == "ic" else np.tril(f, -1) + np.eye(30)
            product = lower @ (adjoint(lower) if kind == "ic" else np.triu(f))
            self.close(a[a != 0], product[a != 0])

    def test_blocks_are_multiplied_and_solved_and_name_a_zero_pivot(self):
        a, x, one = np.tril(dominant(np.float64, 12)), random(np.float64, 12), np.float64(1)
        da, y, back = Sparse(a, "Bsr"), blank(np.float64, 12), blank(np.float64, 12)
        blocks = (general, *da.legacy, 2)
        sparse.Dbsrmv(handle, 1, 0, 6, 6, da.entries, one, *blocks, Device(x), one * 0, y)
        self.close(y, a @ x)
        progress, position = sparse.output("CreateBsrsv2Info"), np.zeros(1, np.int32)
        sparse.Dbsrsv2_solve(handle, 1, 0, 6, da.entries, one, *blocks, progress, y, back, 0, 0)
        self.close(back, x)
        a[7, 7] = 0
        blocks = (general, *Sparse(a, "Bsr").legacy, 2)
        sparse.Dbsrsv2_solve(handle, 1, 0, 6, da.entries, one, *blocks, progress, y, back, 0, 0)
        with self.fails(sparse, "STATUS_ZERO_PIVOT"):
            sparse.Xbsrsv2_zeroPivot(handle, progress, position)
        self.equal(position, 3)

    def test_banded_systems(self):
        for (p, t), reach in itertools.product(PRECISIONS.items(), (1, 2)):
            bands, b = random(t, 2 * reach + 1, 9, 4), random(t, 9, 4)
            bands[reach] += 5
            matrices = sum(
                bands[reach + k].T[:, :, None] * np.eye(9, k=k) for k in range(-reach, reach + 1)
            )
            expected = np.linalg.solve(matrices, b.T[..., None])[..., 0].T
            x, name = Device(b.T), f"{p}g{'tp'[reach - 1]}svInterleavedBatch"
            sparse[name](handle, 0, 9, *[Device(it.T) for it in bands], x, 4, BUFFER)
            self.close(x, expected.T)
            if reach == 1:
                diagonals, x, y = [padded(it) for it in bands], padded(b), padded(b)
                sparse[f"{p}gtsv2StridedBatch"](handle, 9, *diagonals, x, 4, x.ld, BUFFER)
                self.close(x, expected)
                sparse[f"{p}gtsv2"](handle, 9, 4, *diagonals, y, y.ld, BUFFER)
                self.close(y, np.linalg.solve(matrices[0], b))


if __name__ == "__main__":
    if sys.argv[1:] == ["wild", "product"]:
        multiply_with_a_wild_index()
    elif sys.argv[1:2] == ["wild"]:
        # One of the call's later launches may meet the fault already.
        with contextlib.suppress(StatusError):
            convert_with_a_wild_index(sys.argv[2])
        cuda.DeviceSynchronize()
    else:
        unittest.main()
