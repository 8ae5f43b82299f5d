"""cuSOLVER's factorizations and reductions."""

import itertools
import unittest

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
    padded,
    random,
    real_of,
    wide,
)

solver = Library("cusolver", "cusolverDn.h")
handle = solver.output("DnCreate")
WORK, TYPED_WORK = (None, 0), (None, 0, None, 0)
SIZES = (1, 9, 150)


def definite(t, *shape):
    a = random(t, *shape) / t(shape[-1])
    return a + adjoint(a) + 3 * np.eye(shape[-1], dtype=t)


def least_squares(a, b):
    """Refined in long double, as NumPy's answer has the error that is being measured."""
    x = np.linalg.pinv(wide(a)) @ b
    long_a = a.astype(np.result_type(a, np.longdouble))
    slope = adjoint(long_a) @ (b - long_a @ x)
    return x + np.linalg.solve(adjoint(wide(a)) @ wide(a), wide(slope))


class Factorizations(MathTest):
    def setUp(self):
        super().setUp()
        self.info = blank(np.int32, 1)

    def call(self, name, *arguments, info=0):
        solver[f"Dn{name}"](handle, *arguments, self.info)
        self.equal(self.info, info)

    def test_cholesky(self):
        for (p, t), mode, n in itertools.product(PRECISIONS.items(), TRIANGLES, SIZES):
            a, b, triangle = definite(t, n, n), random(t, n, 3), TRIANGLES[mode]
            da, db = padded(triangle(a)), padded(b)
            self.call("Xpotrf", None, mode, n, da.type, da, da.ld, da.type, *TYPED_WORK)
            self.close(da, np.linalg.cholesky(wide(a), upper=triangle is np.triu))
            self.call(f"{p}potrs", mode, n, 3, da, da.ld, db, db.ld)
            self.close(db, np.linalg.solve(wide(a), b))
            inverse = padded(da.get())
            self.call("Xtrtri", mode, "DIAG_NON_UNIT", n, da.type, inverse, da.ld, *TYPED_WORK)
            self.close(inverse, np.linalg.inv(wide(da.get())))
            self.call(f"{p}potri", mode, n, da, da.ld, *WORK)
            self.close(da, triangle(np.linalg.inv(wide(a))))

    def test_cholesky_of_a_batch_names_each_minor_that_is_not_positive(self):
        a, b = definite(np.float64, 4, 5, 5), random(np.float64, 4, 5, 1)
        a[1, 2, 2], a[2, 3, 1] = -1, np.nan
        da, db, info = padded(a), padded(b), blank(np.int32, 4)
        solver.DnDpotrfBatched(handle, "FILL_MODE_LOWER", 5, da.members(), da.ld, info, 4)
        self.equal(info, [0, 3, 4, 0])
        operands = (da.members(), da.ld, db.members(), db.ld)
        solver.DnDpotrsBatched(handle, "FILL_MODE_LOWER", 5, 1, *operands, self.info, 4)
        self.close(db.get()[::3], np.linalg.solve(a[::3], b[::3]))

    def test_lu(self):
        for (p, t), (m, n) in itertools.product(PRECISIONS.items(), ((9, 5), (140, 200))):
            a, k = random(t, m, n), min(m, n)
            da, permuted, pivots = padded(a), padded(a), blank(np.int32, k)
            self.call(f"{p}getrf", m, n, da, da.ld, None, pivots)
            solver[f"Dn{p}laswp"](handle, n, permuted, permuted.ld, 1, k, pivots, 1)
            factors = wide(da.get())
            self.close(
                permuted, (np.tril(factors, -1) + np.eye(m, n))[:, :k] @ np.triu(factors)[:k], 99
            )

    def test_lu_solves_with_wide_pivots_or_none(self):
        for t, op, pivoting in itertools.product(PRECISIONS.values(), OPERATIONS, (True, False)):
            a, b = definite(t, 90, 90) + random(t, 90, 90) / t(90), random(t, 90, 2)
            a, pivots = (a[::-1], blank(np.int64, 90)) if pivoting else (a, None)
            da, db = padded(a), padded(b)
            self.call("Xgetrf", None, 90, 90, da.type, da, da.ld, pivots, da.type, *TYPED_WORK)
            self.call("Xgetrs", None, op, 90, 2, da.type, da, da.ld, pivots, db.type, db, db.ld)
            self.close(db, np.linalg.solve(OPERATIONS[op](wide(a)), b))

    def test_lu_names_the_first_zero_pivot(self):
        da = padded(np.diag([1.0, 2, 0, 0]))
        self.call("Dgetrf", 4, 4, da, da.ld, None, blank(np.int32, 4), info=3)

    def test_ldl(self):
        for (p, t), mode in itertools.product(PRECISIONS.items(), TRIANGLES):
            a, b = definite(t, 8, 8)[::-1], random(t, 8, 2)
            a = a + a.T
            da, db, pivots = padded(TRIANGLES[mode](a)), padded(b), blank(np.int32, 8)
            self.call(f"{p}sytrf", mode, 8, da, da.ld, pivots, *WORK)
            self.assertLess(pivots.get().min(), 0, "a pivot of two rows")
            factors = (da.type, da, da.ld, Device(pivots.get().astype(np.int64)))
            self.call("Xsytrs", mode, 8, 2, *factors, db.type, db, db.ld, *TYPED_WORK)
            self.close(db, np.linalg.solve(wide(a), b))
            self.call(f"{p}sytri", mode, 8, da, da.ld, pivots, *WORK)
            self.close(da, TRIANGLES[mode](np.linalg.inv(wide(a))))

    def test_qr(self):
        for (p, t), (m, n) in itertools.product(PRECISIONS.items(), ((9, 4), (170, 150))):
            a, stem = random(t, m, n), p + ("or" if p in "SD" else "un")
            da, dc, tau, block = padded(a), padded(a), blank(t, n), padded(np.zeros((n, n), t))
            self.call(f"{p}geqrf", m, n, da, da.ld, tau, *WORK)
            r, v = np.triu(wide(da.get())), np.tril(wide(da.get()), -1) + np.eye(m, n)
            self.call(f"{stem}mqr", "SIDE_LEFT", "OP_C", m, n, n, da, da.ld, tau, dc, dc.ld, *WORK)
            self.close(dc, r)
            typed = (da.type, da, da.ld, da.type, tau, da.type, block, block.ld, da.type)
            solver.DnXlarft(handle, None, 0, 0, m, n, *typed, *TYPED_WORK)
            self.call(f"{stem}gqr", m, n, n, da, da.ld, tau, *WORK)
            self.close(a, wide(da.get()) @ r[:n], 50)
            self.close(da, (np.eye(m) - v @ block.get() @ adjoint(v))[:, :n], 50)

    def test_tridiagonal_form(self):
        for (p, t), mode in itertools.product(PRECISIONS.items(), TRIANGLES):
            a, real = definite(t, 9, 9), p in "SD"
            da, dc, tau = padded(a), padded(np.eye(9, dtype=t)), blank(t, 8)
            d, e, stem = blank(real_of(t), 9), blank(real_of(t), 8), p + ("or" if real else "un")
            self.call(p + ("sytrd" if real else "hetrd"), mode, 9, da, da.ld, d, e, tau, *WORK)
            self.call(
                f"{stem}mtr", "SIDE_LEFT", mode, "OP_N", 9, 9, da, da.ld, tau, dc, dc.ld, *WORK
            )
            self.call(f"{stem}gtr", mode, 9, da, da.ld, tau, *WORK)
            q = wide(da.get())
            self.close(dc, q)
            self.close(
                a, q @ (np.diag(d.get()) + np.diag(e.get(), 1) + np.diag(e.get(), -1)) @ adjoint(q)
            )

    def test_bidiagonal_form(self):
        for p, t in PRECISIONS.items():
            a, name = random(t, 9, 6), p + ("orgbr" if p in "SD" else "ungbr")
            q, d, e = padded(a), blank(real_of(t), 6), blank(real_of(t), 5)
            left, right = blank(t, 6), blank(t, 6)
            self.call(f"{p}gebrd", 9, 6, q, q.ld, d, e, left, right, *WORK)
            pt = padded(q.get()[:6])
            self.call(name, "SIDE_LEFT", 9, 6, 6, q, q.ld, left, *WORK)
            self.call(name, "SIDE_RIGHT", 6, 6, 9, pt, pt.ld, right, *WORK)
            self.close(a, wide(q.get()) @ (np.diag(d.get()) + np.diag(e.get(), 1)) @ pt.get())

    def test_the_mixed_precision_drivers_leave_their_inputs(self):
        for letters, t in (("SH", np.float32), ("DD", np.float64), ("ZK", np.complex128)):
            for name, m, pivots in (("gesv", 6, [blank(np.int32, 6)]), ("gels", 9, [])):
                a, b, steps = definite(t, m, m)[:, :6], random(t, m, 2), np.full(1, -1, np.int32)
                da, db, dx, sizes = padded(a), padded(b), blank(t, 6, 2), [m, 6][len(pivots) :]
                operands = (da, da.ld, *pivots, db, db.ld, dx, dx.ld)
                self.call(letters + name, *sizes, 2, *operands, *WORK, steps)
                self.close(dx, least_squares(a, b))
                self.equal(da, a)
                self.equal(steps, 0)

    def test_info_gets_the_position_of_a_bad_argument(self):
        da = padded(np.eye(4))
        for position, value in ((1, 9), (2, -1), (4, 3)):
            arguments = [handle, "FILL_MODE_LOWER", 4, da, da.ld, *WORK, self.info]
            arguments[position] = value
            with self.fails(solver, "STATUS_INVALID_VALUE"):
                solver.DnDpotrf(*arguments)
            self.equal(self.info, -position)
        with self.fails(solver, "STATUS_NOT_INITIALIZED"):
            solver.DnDpotrf(None, "FILL_MODE_LOWER", 4, da, da.ld, *WORK, self.info)
        with self.fails(solver, "STATUS_NOT_SUPPORTED"):
            solver.DnIRSParamsCreate(np.zeros(1))

    def test_a_workspace_is_never_empty(self):
        self.assertGreater(solver.output("DnDgetrf_bufferSize", handle, 4, 4, None, 4), 0)
        with self.fails(solver, "STATUS_INVALID_VALUE"):
            solver.output("DnDgetrf_bufferSize", handle, -1, 4, None, 4)


if __name__ == "__main__":
    unittest.main()
