"""cuBLAS."""

import itertools
import threading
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
    cuda,
    from_bfloat,
    padded,
    random,
    real_of,
    to_bfloat,
    wide,
)

blas = Library("cublas", "cublasXt.h")
handle = blas.output("Create")
SIDES = ("SIDE_LEFT", "SIDE_RIGHT")


def spread(values, step):
    """A vector with an increment, as BLAS lays it out."""
    stored = np.zeros(len(values) * abs(step), values.dtype)
    stored[:: abs(step)] = values if step > 0 else values[::-1]
    return stored


def band(a, below, above):
    stored = np.zeros((below + above + 1, a.shape[1]), a.dtype)
    for row, column in np.ndindex(a.shape):
        if -above <= row - column <= below:
            stored[above + row - column, column] = a[row, column]
    return stored


def stored_forms(a, mode, width):
    """The letter, the arguments before the factor and those of the matrix, for each storage."""
    lower = mode == "FILL_MODE_LOWER"
    inside = TRIANGLES[mode](np.ones(a.shape, bool))
    full = padded(np.where(inside, a, np.nan))
    banded = padded(band(a, width * lower, width * (not lower)))
    packed = Device(a.T[inside.T])
    return [("", [], [full, full.ld]), ("b", [width], [banded, banded.ld]), ("p", [], [packed])]


def sided(side, a, b):
    return a @ b if side == "SIDE_LEFT" else b @ a


class Vectors(MathTest):
    def test_updates_with_any_increment_and_length(self):
        cases = itertools.product(PRECISIONS.items(), (7, 150_000), (1, -2), ("_v2", "_v2_64"))
        for (p, t), n, step, form in cases:
            x, y, alpha = random(t, n), random(t, n), random(t)[()]
            dx, dy = Device(spread(x, step)), Device(y)
            blas[f"{p}axpy{form}"](handle, n, alpha, dx, step, dy, 1)
            self.close(dy, alpha * wide(x) + y)
            blas[f"{p}copy{form}"](handle, n, dx, step, dy, 1)
            blas[f"{p}scal{form}"](handle, n, alpha, dy, 1)
            blas[f"{p}swap{form}"](handle, n, dx, step, dy, 1)
            self.equal(dy, x)
            self.close(dx, spread(alpha * wide(x), step))

    def test_reductions(self):
        for (p, t), n in itertools.product(PRECISIONS.items(), (0, 9, 150_000)):
            x, y = random(t, n), random(t, n)
            dx, dy = Device(spread(x, 2)), Device(spread(y, -1))
            products = {"dot": x} if p in "SD" else {"dotu": x, "dotc": x.conj()}
            for name, left in products.items():
                found = blas.output(p + name, handle, n, dx, 2, dy, -1, dtype=t)
                self.assertLessEqual(abs(found - wide(left) @ y), n * np.finfo(t).eps)
            letters = {"C": "Sc", "Z": "Dz"}.get(p, p)
            magnitudes = abs(x.real) + abs(x.imag)
            for name, value in (
                ("nrm2", np.linalg.norm(wide(x))),
                ("asum", wide(magnitudes).sum()),
            ):
                found = blas.output(letters + name, handle, n, dx, 2, dtype=real_of(t))
                self.close(real_of(t)(found), value)
            for name, find in (("amax", np.argmax), ("amin", np.argmin)):
                found = blas.output(f"I{p.lower()}{name}_v2_64", handle, n, dx, 2)
                self.assertEqual(found, find(magnitudes) + 1 if n else 0)

    def test_a_norm_does_not_overflow(self):
        x = Device(np.float64([3e300, 4e300]))
        self.close(blas.output("Dnrm2", handle, 2, x, 1, dtype=np.float64), 5e300)

    def test_rotations(self):
        for p, t in PRECISIONS.items():
            x, y = random(t, 5), random(t, 5)
            a, b, c, s = x[:1].copy(), y[:1].copy(), np.zeros(1, real_of(t)), np.zeros(1, t)
            blas[f"{p}rotg"](handle, a, b, c, s)
            dx, dy = Device(x), Device(y)
            blas[f"{p}rot"](handle, 5, dx, 1, dy, 1, c, s)
            self.close(dx, c * x + s * y)
            self.close(dy, c * y - s.conj() * x)
            self.close([dx.get()[0], dy.get()[0]], [a[0], 0])
        parameters, first, second = np.zeros(5), Device([3.0]), Device([4.0])
        blas.Drotmg(handle, np.ones(1), np.ones(1), np.full(1, 3.0), np.full(1, 4.0), parameters)
        blas.Drotm(handle, 1, first, 1, second, 1, parameters)
        self.close([first.get()[0], second.get()[0]], [6.25, 0])

    def test_halves_are_summed_in_float(self):
        x = Device(np.ones(5000, np.float16))
        result = np.zeros(1, np.float16)
        blas.DotEx(handle, 5000, x, x.type, 1, x, x.type, 1, result, x.type, "R_32F")
        self.equal(result, 5000)
        blas.ScalEx(handle, 5000, np.float32(3), "R_32F", x, x.type, 1, "R_32F")
        self.equal(x, 3)


class MatricesAndVectors(MathTest):
    def test_general_and_banded_products(self):
        for (p, t), (op, apply) in itertools.product(PRECISIONS.items(), OPERATIONS.items()):
            a = np.triu(np.tril(random(t, 6, 9), 3), -1)
            x, y = (random(t, size) for size in apply(a).shape[::-1])
            for name, sizes, da in (("ge", [], padded(a)), ("gb", [1, 3], padded(band(a, 1, 3)))):
                dx, dy = Device(spread(x, -2)), Device(spread(y, 3))
                blas[f"{p}{name}mv"](handle, op, 6, 9, *sizes, t(2), da, da.ld, dx, -2, t(3), dy, 3)
                self.close(dy, spread(2 * apply(wide(a)) @ x + 3 * y, 3))

    def test_batches_of_products(self):
        for letters, t, out in (("S", "f4", "f4"), ("HSH", "f2", "f2"), ("HSS", "f2", "f4")):
            a, x = random(t, 4, 50, 70), random(t, 4, 70, 1)
            da, dx, one, zero = padded(a), padded(x), np.float32(1), np.float32(0)
            start = (handle, "OP_N", 50, 70, one)
            dy = blank(out, 4, 50, 1)
            inputs = (da, da.ld, da.stride, dx, 1, dx.stride)
            blas[f"{letters}gemvStridedBatched"](*start, *inputs, zero, dy, 1, dy.stride, 4)
            self.close(dy, wide(a) @ x)
            dy = blank(out, 4, 50, 1)
            inputs = (da.members(), da.ld, dx.members(), 1)
            blas[f"{letters}gemvBatched"](*start, *inputs, zero, dy.members(), 1, 4)
            self.close(dy, wide(a) @ x)

    def test_hermitian_products_read_one_triangle(self):
        for (p, t), mode in itertools.product(PRECISIONS.items(), TRIANGLES):
            a, x = np.triu(np.tril(random(t, 7, 7), 2), -2), random(t, 7)
            a += adjoint(a)
            for form, sizes, matrix in stored_forms(a, mode, 2):
                name = f"{p}s{form or 'y'}mv" if p in "SD" else f"{p}h{form or 'e'}mv"
                dy = blank(t, 7)
                blas[name](handle, mode, 7, *sizes, t(2), *matrix, Device(x), 1, t(0), dy, 1)
                self.close(dy, 2 * wide(a) @ x)

    def test_triangular_products_and_their_inverses(self):
        for (p, t), mode, op in itertools.product(PRECISIONS.items(), TRIANGLES, OPERATIONS):
            a = TRIANGLES[mode](np.triu(np.tril(random(t, 7, 7), 2), -2) + 3 * np.eye(7, dtype=t))
            x = random(t, 7)
            for form, sizes, matrix in stored_forms(a, mode, 2):
                dx = Device(x)
                arguments = (handle, mode, op, "DIAG_NON_UNIT", 7, *sizes, *matrix, dx, 1)
                blas[f"{p}t{form or 'r'}mv"](*arguments)
                self.close(dx, OPERATIONS[op](wide(a)) @ x)
                blas[f"{p}t{form or 'r'}sv"](*arguments)
                self.close(dx, x)

    def test_updates_of_low_rank(self):
        for (p, t), (mode, triangle) in itertools.product(PRECISIONS.items(), TRIANGLES.items()):
            x, y, alpha = random(t, 6), random(t, 6), random(t)[()]
            dx, dy, real = Device(x), Device(y), p in "SD"
            outer = alpha * np.outer(wide(x), y.conj())
            da = padded(np.zeros((6, 6), t))
            blas[p + ("ger" if real else "gerc")](handle, 6, 6, alpha, dx, 1, dy, 1, da, da.ld)
            self.close(da, outer)
            expected = triangle(outer + adjoint(outer) + 2 * np.outer(x, x.conj()))
            da, packed = padded(np.zeros((6, 6), t)), Device(np.zeros(21, t))
            for name, matrix in zip(
                ("syr", "spr") if real else ("her", "hpr"), ([da, da.ld], [packed]), strict=True
            ):
                blas[p + name](handle, mode, 6, real_of(t)(2), dx, 1, *matrix)
                blas[f"{p}{name}2"](handle, mode, 6, alpha, dx, 1, dy, 1, *matrix)
            self.close(da, expected)
            unpacked = padded(np.zeros((6, 6), t))
            blas[f"{p}tpttr"](handle, mode, 6, packed, unpacked, unpacked.ld)
            self.close(unpacked, expected)


class Products(MathTest):
    def test_every_precision_and_transposition(self):
        shapes = ((5, 3, 4), (150, 130, 70), (4, 3, 0))
        cases = itertools.product(PRECISIONS.items(), OPERATIONS, OPERATIONS, shapes)
        for (p, t), op_a, op_b, (m, n, k) in cases:
            a, b, c, alpha = random(t, m, k), random(t, k, n), random(t, m, n), random(t)[()]
            da, db, dc = padded(OPERATIONS[op_a](a)), padded(OPERATIONS[op_b](b)), padded(c)
            operands = (da, da.ld, db, db.ld, t(2), dc, dc.ld)
            blas[f"{p}gemm"](handle, op_a, op_b, m, n, k, alpha, *operands)
            self.close(dc, alpha * wide(a) @ b + 2 * c)

    def test_floats_at_the_edges_of_their_blocks(self):
        shapes = ((8, 2, 1), (16, 6, 8), (17, 7, 9), (47, 5, 259), (31, 385, 23), (48, 800, 530))
        for op_a, op_b, (m, n, k) in itertools.product(("OP_N", "OP_T"), ("OP_N", "OP_T"), shapes):
            a, b = (random(np.int8, *shape).astype(np.float32) for shape in ((m, k), (k, n)))
            da, db = padded(OPERATIONS[op_a](a)), padded(OPERATIONS[op_b](b))
            dc = blank(np.float32, m, n)
            for beta, times in ((0, -2), (0.5, -3)):
                operands = (da, da.ld, db, db.ld, np.float32(beta), dc, dc.ld)
                blas.Sgemm(handle, op_a, op_b, m, n, k, np.float32(-2), *operands)
                self.equal(dc, times * wide(a) @ b)

    def multiply(self, a, b, output, compute, scale):
        """With A transposed and C not to be read, by both kinds of batch."""
        (count, m, k), n = a.shape, b.shape[2]
        da, db = padded(a.mT), padded(b)
        start, end = (handle, "OP_T", "OP_N", m, n, k, scale(1)), (count, compute, "GEMM_DEFAULT")
        strided, listed = blank(output, count, m, n), blank(output, count, m, n)
        x, y, z = ((it, it.type, it.ld, it.stride) for it in (da, db, strided))
        blas.GemmStridedBatchedEx(*start, *x, *y, scale(0), *z, *end)
        x, y, z = ((it.members(), it.type, it.ld) for it in (da, db, listed))
        blas.GemmBatchedEx(*start, *x, *y, scale(0), *z, *end)
        self.equal(listed, strided.get())
        return strided.get()

    def test_narrow_types(self):
        for count, m, n, k in ((5, 9, 7, 11), (1, 600, 70, 500), (2, 33, 1, 40)):
            a, b = random(np.float16, count, m, k), random(np.float16, count, k, n)
            exact = wide(a) @ b
            self.close(self.multiply(a, b, np.float16, "COMPUTE_16F", np.float16), exact, 1)
            self.close(self.multiply(a, b, np.float32, "COMPUTE_32F", np.float32), exact)
            a, b = to_bfloat(a), to_bfloat(b)
            found = from_bfloat(self.multiply(a, b, np.uint16, "COMPUTE_32F", np.float32))
            self.close(found, wide(from_bfloat(a)) @ from_bfloat(b), 2**16)

    def test_integer_products_are_exact(self):
        a, b = abs(random(np.int8, 1, 20, 9000)), abs(random(np.int8, 1, 9000, 8))
        self.equal(self.multiply(a, b, np.int32, "COMPUTE_32I", np.int32), a.astype(int) @ b)

    def test_a_factor_of_zero_hides_nan(self):
        nan, dc = blank(np.float32, 3, 3), padded(np.ones((3, 3), np.float32))
        zero, two = np.float32(0), np.float32(2)
        blas.Sgemm(handle, "OP_N", "OP_N", 3, 3, 3, zero, nan, nan.ld, nan, nan.ld, two, dc, dc.ld)
        self.equal(dc, 2)

    def test_groups(self):
        a = [random(np.float64, 2, 3, 3), random(np.float64, 1, 5, 5)]
        da, dc = [Device(it) for it in a], [Device(it * np.nan) for it in a]
        pa, pc = (Device(np.concatenate([it.addresses() for it in x])) for x in (da, dc))
        ops, n, alphas = np.int32([0, 0]), np.int32([3, 5]), np.float64([1, 2])
        operands = (alphas, pa, n, pa, n, np.zeros(2), pc, n)
        blas.DgemmGroupedBatched(handle, ops, ops, n, n, n, *operands, 2, np.int32([2, 1]))
        for given, found, alpha in zip(a, dc, alphas, strict=True):
            self.close(found, alpha * given @ given)

    def test_structured_factors(self):
        for (p, t), mode, side in itertools.product(PRECISIONS.items(), TRIANGLES, SIDES):
            order = 90 if side == "SIDE_LEFT" else 70
            a, b = random(t, order, order) / t(order), random(t, 90, 70)
            a += adjoint(a)
            da, db, dc = padded(TRIANGLES[mode](a)), padded(b), blank(t, 90, 70)
            inputs = (90, 70, t(2), da, da.ld, db, db.ld)
            blas[p + ("symm" if p in "SD" else "hemm")](
                handle, side, mode, *inputs, t(0), dc, dc.ld
            )
            self.close(dc, 2 * sided(side, wide(a), b))
            unit = TRIANGLES[mode](wide(a))
            np.fill_diagonal(unit, 1)
            factor = (handle, side, mode, "OP_C", "DIAG_UNIT")
            blas[f"{p}trmm"](*factor, *inputs, dc, dc.ld)
            self.close(dc, 2 * sided(side, adjoint(unit), b))
            blas[f"{p}trsm"](*factor, 90, 70, t(0.5), da, da.ld, dc, dc.ld)
            self.close(dc, b)

    def test_updates_of_one_triangle(self):
        for (p, t), mode, flip in itertools.product(PRECISIONS.items(), TRIANGLES, (False, True)):
            a, b = random(t, 80, 40), random(t, 80, 40)
            for stem, op, scale in (("sy", "OP_T", t), ("he", "OP_C", real_of(t)))[
                : 1 + (p in "CZ")
            ]:
                mirror = OPERATIONS[op]
                da, db = (padded(mirror(it) if flip else it) for it in (a, b))
                square, cross = wide(a) @ mirror(a), wide(a) @ mirror(b)
                for name, inputs, expected in (
                    ("rk", (scale(1), da, da.ld), square),
                    ("rkx", (t(1), da, da.ld, da, da.ld), square),
                    ("r2k", (t(1), da, da.ld, db, db.ld), cross + mirror(cross)),
                ):
                    dc = padded(np.ones((80, 80), t))
                    start = (handle, mode, op if flip else "OP_N", 80, 40)
                    blas[p + stem + name](*start, *inputs, scale(1), dc, dc.ld)
                    self.close(dc, TRIANGLES[mode](expected) + 1)

    def test_sums_and_diagonal_factors(self):
        for p, t in PRECISIONS.items():
            a, b, x = random(t, 70, 90), random(t, 90, 70), random(t, 90)
            da, db, dc = padded(a), padded(b), blank(t, 70, 90)
            inputs = (t(2), da, da.ld, t(3), db, db.ld)
            blas[f"{p}geam"](handle, "OP_N", "OP_C", 70, 90, *inputs, dc, dc.ld)
            self.close(dc, 2 * a + 3 * adjoint(b))
            blas[f"{p}dgmm"](handle, "SIDE_RIGHT", 70, 90, da, da.ld, Device(x), 1, dc, dc.ld)
            self.close(dc, a * x)


class Factorizations(MathTest):
    def test_lu_solves_and_inverts(self):
        for (p, t), pivoting in itertools.product(PRECISIONS.items(), (True, False)):
            a, b = random(t, 40, 6, 6) + 6 * np.eye(6, dtype=t), random(t, 40, 6, 2)
            a = a[:, ::-1] if pivoting else a
            da, db, inverse, info = padded(a), padded(b), blank(t, 40, 6, 6), blank(np.int32, 40)
            pivots = blank(np.int32, 240) if pivoting else None
            matrix, result = (da.members(), da.ld), (inverse.members(), inverse.ld)
            blas[f"{p}matinvBatched"](handle, 6, *matrix, *result, info, 40)
            self.close(inverse, np.linalg.inv(wide(a)))
            blas[f"{p}getrfBatched"](handle, 6, *matrix, pivots, info, 40)
            self.equal(info, 0)
            sides = (db.members(), db.ld, np.zeros(1, np.int32))
            blas[f"{p}getrsBatched"](handle, "OP_T", 6, 2, *matrix, pivots, *sides, 40)
            self.close(db, np.linalg.solve(wide(a).mT, b))
            inverse = blank(t, 40, 6, 6)
            blas[f"{p}getriBatched"](handle, 6, *matrix, pivots, inverse.members(), 9, info, 40)
            self.close(inverse, np.linalg.inv(wide(a)))

    def test_info_is_the_first_zero_pivot(self):
        for pivots in (blank(np.int32, 6), None):
            da, info = padded([np.eye(3), np.diag([1.0, 0, 0])]), blank(np.int32, 2)
            blas.DgetrfBatched(handle, 3, da.members(), da.ld, pivots, info, 2)
            self.equal(info, [0, 2])

    def test_qr_and_least_squares(self):
        for p, t in PRECISIONS.items():
            a, b, status = random(t, 3, 20, 4), random(t, 3, 20, 2), np.ones(1, np.int32)
            da, tau = padded(a), blank(t, 3, 4, 1)
            blas[f"{p}geqrfBatched"](handle, 20, 4, da.members(), da.ld, tau.members(), status, 3)
            reflectors, factors = np.linalg.qr(wide(a), "raw")
            self.close(da, reflectors.mT)
            self.close(tau, factors[..., None])
            da, db = padded(a), padded(b)
            operands = (da.members(), da.ld, db.members(), db.ld)
            blas[f"{p}gelsBatched"](handle, "OP_N", 20, 4, 2, *operands, status, None, 3)
            self.close(db.get()[:, :4], np.linalg.pinv(wide(a)) @ b)

    def test_least_squares_reports_the_first_zero_on_the_diagonal(self):
        members = [
            np.zeros((3, 2)),
            [[0, 1], [0, 2], [0, 3]],
            [[1, 0], [2, 0], [3, 0]],
            np.eye(3, 2),
        ]
        for (p, t), sides in itertools.product(PRECISIONS.items(), (1, 0)):
            a, b = Device(np.array(members, t)), Device(np.ones((4, 3, 1), t))
            status, found = np.zeros(1, np.int32), blank(np.int32, 4)
            operands = (a.members(), 3, b.members(), 3, status, found)
            blas[f"{p}gelsBatched"](handle, "OP_N", 3, 2, sides, *operands, 4)
            self.equal(found, [1, 1, 2, 0])


class Calls(MathTest):
    def setUp(self):
        self.handle = blas.output("Create")
        self.addCleanup(blas.Destroy, self.handle)

    def test_a_graph_keeps_host_scalars_and_reads_the_devices_anew(self):
        stream = self.new_stream()
        blas.SetStream(self.handle, stream)
        x, factor, total = Device(np.ones(4)), np.full(1, 2.0), Device([0.0])

        def work():
            blas.Dscal(self.handle, 4, factor, x, 1)
            blas.SetPointerMode(self.handle, "POINTER_MODE_DEVICE")
            blas.Dasum(self.handle, 4, x, 1, total)
            blas.Dscal(self.handle, 4, total, x, 1)

        launch = self.captured(stream, work)
        factor[0] = 100
        self.equal(x, 1)
        launch()
        self.equal(x, 16)
        launch()
        self.equal(x, 32 * 128)

    def test_threads_multiply_at_once_on_their_own_streams(self):
        a = random(np.float32, 200, 200)
        da, results = Device(a), [Device(a * 0) for _ in range(4)]

        def work(dc):
            own, stream, one = blas.output("Create"), self.new_stream(), np.float32(1)
            blas.SetStream(own, stream)
            for _ in range(20):
                blas.Sgemm(own, "OP_N", "OP_N", 200, 200, 200, one, da, 200, da, 200, one, dc, 200)

        threads = [threading.Thread(target=work, args=(dc,)) for dc in results]
        for action in ("start", "join"):
            for thread in threads:
                getattr(thread, action)()
        for dc in results:
            self.close(dc, 20 * wide(a) @ a)

    def test_bad_arguments(self):
        a, one = Device(np.ones((4, 4))), np.float64(1)
        good = [self.handle, "OP_N", "OP_N", 4, 4, 4, one, a, 4, a, 4, one, a, 4]
        for position, value in ((1, 7), (3, -1), (6, None), (8, 3), (13, 0)):
            with self.fails(blas, "STATUS_INVALID_VALUE"):
                blas.Dgemm(*good[:position], value, *good[position + 1 :])
        with self.fails(blas, "STATUS_NOT_INITIALIZED"):
            blas.Dgemm(None, *good[1:])
        with self.fails(blas, "STATUS_NOT_SUPPORTED"):
            matrix = (a, "R_64F", 4)
            blas.GemmEx(*good[:7], *matrix, *matrix, one, *matrix, "COMPUTE_16F", -1)
        self.equal(a, 1)
        self.assertEqual(cuda.file.cudaGetLastError(), 0)

    def test_transfers(self):
        a, back = np.asfortranarray(random(np.float64, 4, 3)), np.zeros(6)
        da = blank(np.float64, 4, 3)
        blas.SetMatrix(4, 3, 8, a, 4, da, da.ld)
        self.equal(da, a)
        blas.GetVector(3, 8, da, da.ld, back, 2)
        self.equal(back, spread(a[0], 2))

    def test_xt_takes_host_memory(self):
        a, c = np.asfortranarray(random(np.float64, 9, 9)), np.zeros((9, 9), order="F")
        xt, one = blas.output("XtCreate"), np.float64(1)
        blas.XtDgemm(xt, "OP_N", "OP_N", 9, 9, 9, one, a, 9, a, 9, one, c, 9)
        self.close(c, a @ a)
        blas.XtDestroy(xt)


if __name__ == "__main__":
    unittest.main()
