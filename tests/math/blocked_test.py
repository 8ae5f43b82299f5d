"""Sizes at which a GPU's kernels take another way: whole tiles, split sums, and several panels."""

import itertools
import unittest

import convolution_test
import numpy as np
from harness import (
    OPERATIONS,
    PRECISIONS,
    TRIANGLES,
    Device,
    Library,
    MathTest,
    adjoint,
    blank,
    from_bfloat,
    generator,
    padded,
    random,
    real_of,
    to_bfloat,
    wide,
)
from spectral_test import (
    LOWER,
    TYPED_WORK,
    VECTORS,
    WORK,
    Spectral,
    eigh_batch,
    handle,
    hard_matrices,
    solver,
    svd_batch,
)
from tensors import TensorTest

blas = Library("cublas", "cublas_v2.h")
on = blas.output("Create")

# The factors' type and its name, and then those of the result and of the arithmetic.
PRODUCTS = (
    (np.float16, "R_16F", np.float32, "32F"),
    (np.uint16, "R_16BF", np.float32, "32F"),
    (np.int8, "R_8I", np.int32, "32I"),
    (np.float32, "R_32F", np.float32, "32F"),
    (np.float64, "R_64F", np.float64, "64F"),
)


def small_integers(*shape):
    """Any order of summation gives the same product of these."""
    return generator.integers(-3, 4, shape).astype(np.float64)


def aligned(values, dtype):
    """With columns that start at multiples of 16 bytes."""
    stored = to_bfloat(values) if dtype is np.uint16 else values.astype(dtype)
    assert dtype is not np.uint16 or (from_bfloat(stored) == values).all()
    return Device(stored, padding=-values.shape[-2] % 16)


def unaligned(values, dtype):
    """Its first element is the last of a word, and its columns start anywhere."""
    stored = to_bfloat(values) if dtype is np.uint16 else values.astype(dtype)
    ld = len(stored) + 1 + len(stored) % 2
    filler = np.array(0x7FC0 if dtype is np.uint16 else 77 if dtype is np.int8 else np.nan, dtype)
    elements = np.pad(stored.T, ((0, 0), (0, ld - len(stored))), constant_values=filler).ravel()
    device = Device(np.concatenate([[filler] * 3, elements[: len(elements) - ld + len(stored)]]))
    device.address, device.ld = device.address + 3 * stored.itemsize, ld
    return device


class Products(MathTest):
    def multiply(self, types, ops, m, n, k, place=aligned):
        factor, name, result, compute = types
        a, b, c = small_integers(m, k), small_integers(k, n), small_integers(m, n)
        da, db = (place(OPERATIONS[op](it), factor) for op, it in zip(ops, (a, b), strict=True))
        dc = padded(c.astype(result))
        operands = (da, name, da.ld, db, name, db.ld, result(-1), dc, dc.type, dc.ld)
        blas.GemmEx(on, *ops, m, n, k, result(2), *operands, f"COMPUTE_{compute}", -1)
        self.equal(dc, 2 * a @ b - c)

    def test_each_way_for_factors_to_lie(self):
        for types, ops in itertools.product(
            PRODUCTS, itertools.product(("OP_N", "OP_T"), repeat=2)
        ):
            with self.subTest(types=types, ops=ops):
                self.multiply(types, ops, 70, 45, 150)

    def test_each_size_of_tile(self):
        for types, (m, n) in itertools.product(PRODUCTS, ((260, 60), (125, 390), (520, 250))):
            with self.subTest(types=types, m=m, n=n):
                self.multiply(types, ("OP_N", "OP_N"), m, n, 72)

    def test_unaligned_factors(self):
        for types, (ops, m, n) in itertools.product(
            PRODUCTS, ((("OP_T", "OP_N"), 70, 45), (("OP_N", "OP_T"), 261, 250))
        ):
            with self.subTest(types=types, ops=ops):
                self.multiply(types, ops, m, n, 320, unaligned)

    def test_complex_factors(self):
        for p, (ops, place, m, n, k) in itertools.product(
            "CZ",
            (
                (("OP_C", "OP_N"), aligned, 70, 45, 75),
                (("OP_N", "OP_C"), aligned, 261, 250, 260),
                (("OP_T", "OP_T"), unaligned, 35, 45, 64),
                (("OP_N", "OP_N"), unaligned, 35, 45, 64),
            ),
        ):
            with self.subTest(p=p, ops=ops):
                t = PRECISIONS[p]
                a, b = (small_integers(*it) + 1j * small_integers(*it) for it in ((m, k), (k, n)))
                da, db = place(OPERATIONS[ops[0]](a), t), place(OPERATIONS[ops[1]](b), t)
                dc = blank(t, m, n)
                blas[f"{p}gemm"](on, *ops, m, n, k, t(1), da, da.ld, db, db.ld, t(0), dc, dc.ld)
                self.equal(dc, a @ b)

    def test_a_long_sum_for_a_small_result(self):
        for types in PRODUCTS:
            with self.subTest(types=types):
                self.multiply(types, ("OP_T", "OP_N"), 5, 3, 3001)

    def test_tf32_only_where_it_is_asked_for(self):
        a, ones = aligned(np.full((64, 64), 1 + 2.0**-15), np.float32), np.ones((64, 64))
        for compute, answers in (("32F", [64 + 2.0**-9]), ("32F_FAST_TF32", [64, 64 + 2.0**-9])):
            b, c = aligned(ones, np.float32), blank(np.float32, 64, 64)
            operands = (a, a.type, a.ld, b, b.type, b.ld, np.float32(0), c, c.type, c.ld)
            start = (on, "OP_N", "OP_N", 64, 64, 64, np.float32(1))
            blas.GemmEx(*start, *operands, f"COMPUTE_{compute}", -1)
            self.assertIn(np.unique(c.get()).item(), answers)


class Convolutions(TensorTest):
    check = convolution_test.Legacy.check

    def test_long_sums_of_gathered_elements(self):
        geometry = convolution_test.Geometry((2, 41, 19, 18), (67, 41, 3, 3), *[[1, 1]] * 3)
        for t, layout in ((np.float32, "packed"), (np.float16, "channels last")):
            with self.subTest(type=t):
                self.check(geometry, t, layout, 1, 0, "CROSS_CORRELATION")


class TallPanels(MathTest):
    def test_qr_of_columns_that_are_huge_or_tiny(self):
        for p, t in PRECISIONS.items():
            limits = np.finfo(t)
            scales = np.array([1, float(limits.max) / 2**9, float(limits.tiny) * 2**30, 0, 1])
            a = (random(t, 2500, 5) * scales).astype(t)
            da, tau, info = padded(a), blank(t, 5), blank(np.int32, 1)
            solver[f"Dn{p}geqrf"](handle, 2500, 5, da, da.ld, tau, *WORK, info)
            r = np.triu(wide(da.get())[:5])
            name = f"Dn{p}{'or' if p in 'SD' else 'un'}gqr"
            solver[name](handle, 2500, 5, 5, da, da.ld, tau, *WORK, info)
            q = wide(da.get())
            self.close((adjoint(q) @ q).astype(t), np.eye(5), 50)
            for column in range(5):
                self.close(a[:, column], q @ r[:, column], 200)

    def test_lu_finds_pivots_in_any_block(self):
        for p, t in PRECISIONS.items():
            a = random(t, 2500, 6)
            a[2400, 0], a[1, 1], a[700, 2] = 9, 9, 9
            da, pivots, info = padded(a), blank(np.int32, 6), blank(np.int32, 1)
            solver[f"Dn{p}getrf"](handle, 2500, 6, da, da.ld, None, pivots, info)
            self.equal(pivots.get()[:3], [2401, 2, 701])
            for row, pivot in enumerate(pivots.get() - 1):
                a[[row, pivot]] = a[[pivot, row]]
            factors = wide(da.get())
            self.close(a, (np.tril(factors, -1) + np.eye(2500, 6)) @ np.triu(factors[:6]))


class TwoStages(Spectral):
    def test_batches_of_eigenvalues(self):
        for (p, t), n in zip(PRECISIONS.items(), (161, 129, 130, 131), strict=True):
            a = hard_matrices(t, n, n, hermitian=True)[[0, 3, 11, 18]]
            a[1, 5, 2] = np.nan
            w, z, info = eigh_batch(p, a)
            self.equal(info, [0, n + 1, 0, 0])
            self.assertTrue(np.isnan(w[1]).all() and np.isnan(z[1]).all())
            fine = info == 0
            self.check(a[fine], z[fine], w[fine], z[fine], np.linalg.eigvalsh)
            w, _, _ = eigh_batch(p, a[fine], "EIG_MODE_NOVECTOR", "FILL_MODE_UPPER")
            self.check(a[fine], None, w, None, np.linalg.eigvalsh)

    def test_batches_of_singular_values(self):
        shapes = ((130, 130), (140, 129), (20, 150), (129, 133))
        for (p, t), (m, n) in zip(PRECISIONS.items(), shapes, strict=True):
            a = hard_matrices(t, m, n)[[0, 3, 14]]
            a[1, 5, 2] = np.inf
            u, s, v, info = svd_batch(p, a)
            self.assertEqual(list(info > 0), [False, True, False])
            self.assertTrue(all(np.isnan(it[1]).all() for it in (u, s, v)))
            self.check(a[::2], u[::2], s[::2], v[::2], np.linalg.svdvals)

    def test_hard_singular_values(self):
        for p, t in PRECISIONS.items():
            for index, a in enumerate(hard_matrices(t, 67, 67)[:22]):
                with self.subTest(p=p, index=index):
                    u, s, v, info = svd_batch(p, a[None])
                    self.equal(info, 0)
                    self.check(a[None], u, s, v, np.linalg.svdvals)

    def test_either_vectors_of_each_shape(self):
        jobs = ("AS", "SN", "NO", "OA")
        for p, (m, n), (left, right) in itertools.product("SZ", ((50, 41), (120, 37)), jobs):
            with self.subTest(p=p, m=m, left=left, right=right):
                t = PRECISIONS[p]
                a = random(t, m, n)
                da, s, info = padded(a), blank(real_of(t), n), blank(np.int32, 1)
                u, vt = blank(t, m, m if left == "A" else n), blank(t, n, n)
                results = (s, u, u.ld, vt, vt.ld, *WORK, None, info)
                solver[f"Dn{p}gesvd"](handle, left, right, m, n, da, da.ld, *results)
                u, v = (da if left == "O" else u).get(), (da if right == "O" else vt).get()[:n]
                if "N" not in (left, right):
                    self.check(a, u, s.get(), adjoint(v), np.linalg.svdvals)
                image = adjoint(wide(a)) @ u[:, :n] if left != "N" else wide(a) @ adjoint(v)
                self.close(s, np.linalg.norm(image, axis=0))
                self.close(s, np.linalg.svdvals(wide(a)))

    def test_residuals_of_the_first_few_values(self):
        for job, rank in itertools.product((VECTORS, "EIG_MODE_NOVECTOR"), (3, 40)):
            a, residual, t = random(np.float64, 90, 40), np.full(1, np.nan), np.float64
            da, s, u, v = padded(a), blank(t, rank), blank(t, 90, rank), blank(t, 40, rank)
            operands = (da, da.ld, da.stride, s, rank, u, u.ld, u.stride, v, v.ld, v.stride)
            end = (*WORK, blank(np.int32, 1), residual, 1)
            solver.DnDgesvdaStridedBatched(handle, job, rank, 90, 40, *operands, *end)
            self.close(s, np.linalg.svdvals(a)[:rank])
            self.small(residual / s.get()[0], t, 90)

    def pencil(self, p, kind, mode, a, b, first, last):
        n, found, info = len(a), np.int32([0]), blank(np.int32, 1)
        stored = TRIANGLES[mode](np.ones((n, n), bool))
        da, db = (padded(np.where(stored, it, np.nan).astype(a.dtype)) for it in (a, b))
        w = blank(real_of(a.dtype), n)
        start = (handle, kind, VECTORS, "EIG_RANGE_I", mode, n, da, da.ld, db, db.ld)
        name = f"Dn{p}{'sy' if p in 'SD' else 'he'}gvdx"
        solver[name](*start, 0, 0, first, last, found, w, *WORK, info)
        return wide(w.get()[: found[0]]), wide(da.get()[:, : found[0]]), info

    def test_a_range_of_a_generalized_problem(self):
        n = 70
        for (p, t), kind, mode in itertools.product(PRECISIONS.items(), (1, 2, 3), TRIANGLES):
            with self.subTest(p=p, kind=kind, mode=mode):
                a, b = (it + adjoint(it) for it in random(t, 2, n, n) / n)
                b += 2 * np.eye(n, dtype=t)
                w, x, info = self.pencil(p, kind, mode, a, b, 11, 50)
                self.equal(info, 0)
                a, b = wide(a), wide(b)
                product = [np.linalg.solve(b, a), a @ b, b @ a][kind - 1]
                weight = np.linalg.inv(b) if kind == 3 else b
                self.small(abs(w - np.sort(np.linalg.eigvals(product).real)[10:50]), t, n)
                self.small(abs(product @ x - x * w), t, n)
                self.small(abs(adjoint(x) @ weight @ x - np.eye(40)), t, n)

    def test_a_generalized_problem_says_which_matrix_is_at_fault(self):
        for which, value, code in (1, -1, 70 + 41), (1, np.inf, 70 + 1), (0, np.nan, 69):
            pair = np.stack([np.eye(70, dtype=np.float32)] * 2)
            pair[which, 40, 40] = value
            w, x, info = self.pencil("S", 1, LOWER, *pair, 3, 9)
            self.equal(info, code)
            self.assertTrue(len(w) == 7 and np.isnan(w).all() and np.isnan(x).all())

    def test_a_graph_holds_all_of_it(self):
        own, stream = solver.output("DnCreate"), self.new_stream()
        solver.DnSetStream(own, stream)
        a = hard_matrices(np.float32, 96, 96, hermitian=True)[0]
        da, w, info = padded(a), blank(real_of(np.float32), 96), blank(np.int32, 1)
        operands = (96, da.type, da, da.ld, w.type, w, da.type, *TYPED_WORK, info)
        self.captured(stream, lambda: solver.DnXsyevd(own, None, VECTORS, LOWER, *operands))()
        self.check(a, da.get(), w.get(), da.get(), np.linalg.eigvalsh)


if __name__ == "__main__":
    unittest.main()
