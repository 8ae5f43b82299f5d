"""cuSOLVER's eigenvalues and singular values.

Errors are measured as LAPACK's own tests measure them: in the 1-norm, divided by the order and the
type's epsilon. Its suite passes a ratio below 50, and this one a ratio below 10.
"""

import itertools
import os
import unittest

import numpy as np
from harness import (
    DATA_TYPES,
    PRECISIONS,
    TRIANGLES,
    Library,
    MathTest,
    adjoint,
    blank,
    generator,
    padded,
    random,
    real_of,
    wide,
)

solver = Library("cusolver", "cusolverDn.h")
handle = solver.output("DnCreate")
WORK, TYPED_WORK = (None, 0), (None, 0, None, 0)
VECTORS, VALUES, LOWER = "EIG_MODE_VECTOR", "EIG_MODE_NOVECTOR", "FILL_MODE_LOWER"
LIMIT = 10
MAY_FLUSH = os.environ.get("ANYWARP_DEVICE", "").startswith("vulkan")


def hard_matrices(t, m, n, hermitian=False):
    """One of each kind. Lanes that are side by side thus converge in different ways."""
    limits, k = np.finfo(t), min(m, n)
    eps = float(limits.eps)

    def plain():
        return wide(random(t, m, n))

    def with_values(values):
        left = np.linalg.qr(wide(random(t, m, k)))[0]
        right = left if hermitian else np.linalg.qr(wide(random(t, n, k)))[0]
        return (left * values) @ adjoint(right)

    def graded(first, last):
        return np.geomspace(first, last, m)[:, None] * plain() * np.geomspace(first, last, n)

    steps, ones = np.arange(k), np.ones((m, n))
    kinds = [
        *(plain(), np.zeros((m, n)), np.eye(m, n), ones, np.eye(m, n)[::-1], np.eye(m, n, 1)),
        *(graded(1, eps), graded(eps, 1), graded(1, 1e-19), graded(1e-19, 1)),
        with_values(np.geomspace(1, eps, k)),
        with_values(1 + steps * eps),
        with_values((-1.0) ** steps),
        with_values(np.where(steps == 0, 1, eps)),
        with_values(steps < k // 2),
        plain() * (generator.random(n) < 0.5) * (generator.random((m, 1)) < 0.5),
        np.triu(np.tril(plain(), 1)) * (generator.random((m, n)) < 0.7),
        np.eye(m, n) + 3 * eps * np.eye(m, n, 1),
        np.eye(m, n) * abs(np.arange(n) - n // 2) + 2 * np.eye(m, n, 1),  # Wilkinson's
        plain() * (float(limits.max) / (4 * max(m, n))),
        plain() * (float(limits.tiny) / eps),
        *(plain() for _ in range(12)),  # a GPU takes batches of 32 and more
    ]
    a = np.stack(kinds)
    a = (a / 2 + adjoint(a) / 2 if hermitian else a).astype(t)
    if MAY_FLUSH:  # to such a device a matrix of subnormals is zero
        a[abs(a).max((1, 2)) < limits.tiny] = 0
    return a


def norm(a):
    return abs(a).sum(-2).max(-1)


class Spectral(MathTest):
    def small(self, error, t, order):
        np.testing.assert_array_less(error / (order * float(np.finfo(t).eps)), LIMIT)

    def check(self, a, u, values, v, expected):
        """That A = U diag(values) V', with orthonormal columns and the expected values."""
        t, order, k = a.dtype, max(a.shape[-2:]), values.shape[-1]
        scale = np.maximum(abs(wide(a)).max((-1, -2), keepdims=True), np.finfo(t).tiny)
        a, values = wide(a) / scale, wide(values) / scale[..., 0]
        size = np.maximum(norm(a), 1)
        self.small(abs(values - expected(a)).max(-1) / size, t, order)
        if u is not None:
            u, v = wide(u), wide(v)
            product = u[..., :k] * values[..., None, :] @ adjoint(v[..., :k])
            self.small(norm(a - product) / size, t, order)
            for q in (u, v):
                self.small(norm(adjoint(q) @ q - np.eye(q.shape[-1])), t, order)


def eigh_batch(p, a, job=VECTORS, mode=LOWER):
    count, n, _ = a.shape
    da = padded(np.where(TRIANGLES[mode](np.ones((n, n), bool)), a, np.nan))
    w, info = blank(real_of(a.dtype), count * n), blank(np.int32, count)
    name = f"Dn{p}{'sy' if p in 'SD' else 'he'}evjBatched"
    solver[name](handle, job, mode, n, da, da.ld, w, *WORK, info, None, count)
    return w.get().reshape(count, n), da.get(), info.get()


def svd_batch(p, a, job=VECTORS):
    (count, m, n), t = a.shape, a.dtype
    da, u, v = padded(a), blank(t, count, m, m), blank(t, count, n, n)
    s, info = blank(real_of(t), count * min(m, n)), blank(np.int32, count)
    results = (s, u, u.ld, v, v.ld, *WORK, info)
    solver[f"Dn{p}gesvdjBatched"](handle, job, m, n, da, da.ld, *results, None, count)
    return u.get(), s.get().reshape(count, -1), v.get(), info.get()


class Eigenvalues(Spectral):
    def test_batches_of_hard_matrices(self):
        for (p, t), n in itertools.product(PRECISIONS.items(), (1, 2, 3, 8, 13, 16, 32, 33)):
            a = hard_matrices(t, n, n, hermitian=True)
            for job, mode in ((VECTORS, LOWER), (VECTORS, "FILL_MODE_UPPER"), (VALUES, LOWER)):
                with self.subTest(p=p, n=n, job=job, mode=mode):
                    w, z, info = eigh_batch(p, a, job, mode)
                    self.equal(info, 0)
                    self.check(a, z if job == VECTORS else None, w, z, np.linalg.eigvalsh)

    def test_large_hard_matrices(self):
        for t in PRECISIONS.values():
            for a in hard_matrices(t, 70, 70, hermitian=True):
                da, w, info = padded(a), blank(real_of(t), 70), blank(np.int32, 1)
                operands = (da.type, da, da.ld, w.type, w, da.type)
                solver.DnXsyevd(handle, None, VECTORS, LOWER, 70, *operands, *TYPED_WORK, info)
                self.equal(info, 0)
                self.check(a, da.get(), w.get(), da.get(), np.linalg.eigvalsh)

    def test_a_matrix_that_is_not_finite_fails_alone(self):
        for (p, t), n in itertools.product(PRECISIONS.items(), (1, 5, 40)):
            a = hard_matrices(t, n, n, hermitian=True)
            before = eigh_batch(p, a)
            a[1, -1, 0], a[4, 0, 0] = np.nan, np.inf
            w, z, info = eigh_batch(p, a)
            self.equal(info[[1, 4]], n + 1)
            self.assertTrue(np.isnan(w[[1, 4]]).all() and np.isnan(z[[1, 4]]).all())
            for found, expected in zip((w, z, info), before, strict=True):
                self.equal(np.delete(found, [1, 4], 0), np.delete(expected, [1, 4], 0))

    def test_a_range_comes_first(self):
        for kind, first, count in (("ALL", 0, 6), ("I", 1, 3), ("V", 2, 2)):
            da, w, found = padded(np.diag(np.arange(6.0))), blank(np.float64, 6), np.int32([-1])
            start = (handle, VECTORS, f"EIG_RANGE_{kind}", LOWER, 6, da, da.ld)
            solver.DnDsyevdx(*start, 1, 3, 2, 4, found, w, *WORK, blank(np.int32, 1))
            self.equal(found, count)
            self.equal(w.get()[:count], first + np.arange(count))
            self.equal(abs(da.get()[:, :count]), np.eye(6, count, -first))

    def test_generalized_problems(self):
        for (p, t), kind in itertools.product(PRECISIONS.items(), (1, 2, 3)):
            a, b = (
                hard_matrices(t, 9, 9, True)[0],
                hard_matrices(t, 9, 9, True)[0] + 9 * np.eye(9, dtype=t),
            )
            name = f"Dn{p}{'sy' if p in 'SD' else 'he'}gvd"
            for sign, code in ((-1, 10), (1, 0)):
                da, db, w, info = padded(a), padded(sign * b), blank(real_of(t), 9), blank("i4", 1)
                solver[name](handle, kind, VECTORS, LOWER, 9, da, da.ld, db, db.ld, w, *WORK, info)
                self.equal(info, code)
            x, a = wide(da.get()), wide(a)
            self.close(da.get() * w.get(), [np.linalg.solve(b, a), a @ b, b @ a][kind - 1] @ x)

    def test_matrices_that_are_not_hermitian(self):
        for t in PRECISIONS.values():
            a, pair = random(t, 12, 12), np.result_type(t, np.complex64)
            for given, code in ((a * np.nan, 12), (a, 0)):
                da, w, vr, info = padded(given), blank(pair, 12), blank(t, 12, 12), blank("i4", 1)
                vectors = (da.type, None, 1, da.type, vr, vr.ld)
                operands = (da.type, da, da.ld, w.type, w, *vectors, da.type)
                solver.DnXgeev(handle, None, VALUES, VECTORS, 12, *operands, *TYPED_WORK, info)
                self.equal(info, code)
            values, x = w.get(), vr.get().astype(pair)
            for j in np.flatnonzero((values.imag > 0) & (t != pair)):
                x[:, j] += 1j * x[:, j + 1]
                x[:, j + 1] = x[:, j].conj()
            self.close(x * values, wide(a) @ x)
            self.close(np.linalg.norm(x, axis=0), 1)

    def test_a_graph_solves_what_is_there_at_its_launch(self):
        own, stream = solver.output("DnCreate"), self.new_stream()
        solver.DnSetStream(own, stream)
        da, w, info = padded([[[2.0, 1], [1, 2]]] * 3), blank(np.float64, 6), blank(np.int32, 3)
        operands = (2, "R_64F", da, da.ld, "R_64F", w, "R_64F", *TYPED_WORK, info, 3)
        launch = self.captured(
            stream, lambda: solver.DnXsyevBatched(own, None, VECTORS, LOWER, *operands)
        )
        self.equal(w, np.nan)
        launch()
        self.close(w, [1, 3] * 3)


class SingularValues(Spectral):
    def test_batches_of_hard_matrices(self):
        shapes = ((1, 1), (2, 2), (1, 4), (8, 8), (13, 5), (6, 11), (16, 16), (32, 32), (33, 20))
        for (p, t), (m, n) in itertools.product(PRECISIONS.items(), shapes):
            a = hard_matrices(t, m, n)
            for job in (VECTORS, VALUES):
                with self.subTest(p=p, m=m, n=n, job=job):
                    u, s, v, info = svd_batch(p, a, job)
                    self.equal(info, 0)
                    self.check(a, u if job == VECTORS else None, s, v, np.linalg.svdvals)

    def test_large_hard_matrices(self):
        for (p, t), (m, n) in itertools.product(PRECISIONS.items(), ((70, 50), (30, 90))):
            k = min(m, n)
            for a in hard_matrices(t, m, n):
                da, u, v, s = padded(a), blank(t, m, k), blank(t, n, k), blank(real_of(t), k)
                info = blank(np.int32, 1)
                results = (s, u, u.ld, v, v.ld, *WORK, info)
                solver[f"Dn{p}gesvdj"](handle, VECTORS, 1, m, n, da, da.ld, *results, None)
                self.equal(info, 0)
                self.check(a, u.get(), s.get(), v.get(), np.linalg.svdvals)

    def test_every_pair_of_jobs(self):
        for (p, t), left, right in itertools.product(PRECISIONS.items(), "ASON", "ASON"):
            a = random(t, 9, 5)
            da, s, info = padded(a), blank(real_of(t), 5), blank(np.int32, 1)
            u, vt = blank(t, 9, 9 if left == "A" else 5), blank(t, 5, 5)
            results = (s, u, u.ld, vt, vt.ld, *WORK, None, info)
            if left == right == "O":
                with self.fails(solver, "STATUS_INVALID_VALUE"):
                    solver[f"Dn{p}gesvd"](handle, left, right, 9, 5, da, da.ld, *results)
                self.equal(info, -2)
                continue
            solver[f"Dn{p}gesvd"](handle, left, right, 9, 5, da, da.ld, *results)
            u, v = (da if left == "O" else u).get(), adjoint((da if right == "O" else vt).get()[:5])
            if left == "N" and right != "N":
                u = wide(a) @ v / s.get()
            if right == "N" and left != "N":
                v = adjoint(wide(a)) @ u[:, :5] / s.get()
            self.check(a, None if left == right == "N" else u, s.get(), v, np.linalg.svdvals)

    def test_a_matrix_that_is_not_finite_fails_alone(self):
        for (p, t), n in itertools.product(PRECISIONS.items(), (5, 40)):
            a = random(t, 3, n, n)
            before = svd_batch(p, a)
            a[0, 1, 2], a[2, 0, 0] = np.nan, -np.inf
            u, s, v, info = svd_batch(p, a)
            self.equal(info, [n + 1, 0, n + 1])
            for found, expected in zip((u, s, v), before[:3], strict=True):
                self.equal(found[1], expected[1])
                self.assertTrue(np.isnan(found[::2]).all())

    def test_the_first_few_values(self):
        for (p, t), rank, measured in itertools.product(PRECISIONS.items(), (2, 4), (True, False)):
            a, residuals = random(t, 3, 9, 4), np.full(3, np.nan)
            da, u, v = padded(a), blank(t, 3, 9, rank), blank(t, 3, 4, rank)
            s = blank(real_of(t), 3 * rank)
            operands = (da, da.ld, da.stride, s, rank, u, u.ld, u.stride, v, v.ld, v.stride)
            end = (*WORK, blank(np.int32, 3), residuals if measured else None, 3)
            solver[f"Dn{p}gesvdaStridedBatched"](handle, VECTORS, rank, 9, 4, *operands, *end)
            values = s.get().reshape(3, rank)
            self.close(values, np.linalg.svdvals(wide(a))[:, :rank])
            self.close(u.get() * values[:, None], wide(a) @ v.get())
            self.equal(da, a)
            if measured:
                self.small(residuals / values[:, 0], t, 9)

    def test_the_randomized_function_is_exact(self):
        a, kind = random(np.float64, 20, 12), DATA_TYPES[np.float64]
        da, s, u = padded(a), blank(np.float64, 3), blank(np.float64, 20, 3)
        operands = (kind, da, da.ld, kind, s, kind, u, u.ld, kind, None, 1, kind)
        solver.DnXgesvdr(handle, None, "S", "N", 20, 12, 3, 2, 2, *operands, *TYPED_WORK, None)
        self.close(s, np.linalg.svdvals(a)[:3])
        self.close(s, np.linalg.norm(a.T @ u.get(), axis=0))


if __name__ == "__main__":
    unittest.main()
