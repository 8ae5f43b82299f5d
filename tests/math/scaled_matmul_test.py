"""cuBLASLt's products of 8-bit floats, which NumPy holds as their bits."""

import itertools
import unittest

import numpy as np
from harness import Device, MathTest, blank, from_bfloat, generator, random, to_bfloat, wide
from matmul_test import Stored, describe, gelu, lt, matmul
from spectral_test import MAY_FLUSH

f32 = np.float32
M, N, K = 164, 132, 530
TINY = 1e-37 if MAY_FLUSH else 1e-40  # such a device takes a subnormal C for zero
ODD = 1 + 2.0**-13


class Format:
    """Its numbers are listed from the definition, and rounding searches among them."""

    def __init__(self, name, mantissa_bits, bias, finite):
        self.name = f"R_8F_{name}"
        exponents, mantissas = np.divmod(np.arange(finite), 2**mantissa_bits)
        leading = (exponents > 0) + mantissas / 2**mantissa_bits
        self.magnitudes = leading * 2.0 ** (np.maximum(exponents, 1) - bias)
        special = [np.inf, np.nan, np.nan, np.nan][finite - 124 :]
        self.numbers = np.array([*self.magnitudes, *special] * 2) * np.repeat([1, -1], 128)

    def bits(self, values):
        """The nearest, or on a tie the even one. It saturates."""
        middles = (self.magnitudes[1:] + self.magnitudes[:-1]) / 2
        lower, upper = (np.searchsorted(middles, np.abs(values), it) for it in ("left", "right"))
        return (np.where(lower % 2 == 0, lower, upper) + 128 * np.signbit(values)).astype(np.uint8)

    def rounded(self, values):
        return self.numbers[self.bits(values)]

    def stored(self, values, by_rows=False):
        return Stored(self.bits(values), by_rows, self.name)

    def integers(self, *shape):
        """Their products' sums are exact."""
        return self.rounded(generator.integers(-4, 5, shape))


E4M3, E5M2 = Format("E4M3", 3, 7, 127), Format("E5M2", 2, 15, 124)


def scalar(value):
    return Device(f32([value]))


def mode(name):
    return f"MATMUL_MATRIX_SCALE_{name}"


def tiled(exponents):
    """From [outer, run] to tiles of 128 by 4, in which 32 rows of 16 bytes hold four quarters."""
    whole = np.pad(exponents, [(0, -len(exponents) % 128), (0, -exponents.shape[1] % 4)])
    return whole.reshape(len(whole) // 128, 4, 32, -1, 4).transpose(0, 3, 2, 1, 4).ravel()


def scales(name, outers):
    """What the device holds, and the scale of each element, as [outer, inner]."""
    if name == "SCALAR_32F":
        return f32([0.5]), np.full((outers, K), 0.5)
    length = {"OUTER_VEC_32F": K, "VEC32_UE8M0": 32}.get(name, 128)
    height = 128 if name == "BLK128x128_32F" else 1
    exponents = generator.integers(-2, 3, (-(-outers // height), -(-K // length)))
    each = 2.0 ** exponents.repeat(height, 0).repeat(length, 1)[:outers, :K]
    if name == "VEC32_UE8M0":
        return tiled(np.uint8(exponents + 127)), each
    if name == "BLK128x128_32F":
        return f32(2.0 ** np.pad(exponents, [(0, 0), (0, -exponents.shape[1] % 4)])).ravel(), each
    # A half would not hold these floats' products with the elements.
    return f32(ODD * 2.0**exponents).T.ravel(), ODD * each


class ScaledProducts(MathTest):
    def setUp(self):
        super().setUp()
        self.a, self.b = E4M3.integers(M, K), E4M3.integers(K, N)
        self.factors = E4M3.stored(self.a, by_rows=True), E4M3.stored(self.b)

    def test_every_number_is_read(self):
        for form in (E4M3, E5M2):
            a = Stored(np.arange(256, dtype=np.uint8)[:, None], kind=form.name)
            d = Stored(np.zeros((256, 1), f32))
            matmul(describe(), a, E4M3.stored(np.ones((1, 1))), d)
            self.equal(d.get()[:, 0], form.numbers)

    def test_results_round_to_even_and_saturate(self):
        for form, by_rows in itertools.product((E4M3, E5M2), (False, True)):
            middles = f32(form.magnitudes[1:] + form.magnitudes[:-1]) / 2
            near = [np.nextafter(middles, it, dtype=f32) for it in (0, np.inf)]
            values = np.concatenate([middles, *near, form.magnitudes[1:], [TINY, 1e9, np.inf]])
            c = f32([[*values, np.nan], [*-values, np.nan]]).T
            d = form.stored(np.ones(c.shape), by_rows)
            a, b = form.stored(np.zeros((len(c), 1))), E4M3.stored(np.zeros((1, 2)))
            matmul(describe(), a, b, d, beta=f32(1), c=Stored(c))
            self.equal(d.get()[:-1], form.bits(c[:-1]))
            self.assertTrue(np.isnan(form.numbers[d.get()[-1]]).all())

    def test_scales_and_maxima_of_whole_matrices(self):
        a, c = E5M2.integers(2, M, K), np.float16(generator.integers(-9, 9, (2, M, N)))
        d, maximum = E4M3.stored(np.zeros(c.shape)), scalar(1e9)
        given = {"A": 0.5, "B": 3, "C": 4, "D": 0.25}
        pointers = {f"{name}_SCALE_POINTER": scalar(it) for name, it in given.items()}
        product, stream = describe(AMAX_D_POINTER=maximum, **pointers), self.new_stream()
        operands = (E5M2.stored(a), self.factors[1], d, f32(2), f32(-1), Stored(c))
        self.captured(stream, lambda: matmul(product, *operands, stream))()
        expected = 3 * a @ self.b - 4 * c
        self.equal(E4M3.numbers[d.get()], E4M3.rounded(expected / 4))
        self.equal(maximum.get(), np.abs(expected).max())

    def test_a_bias_has_16_bits_and_a_wide_result_takes_no_scale(self):
        bias, d = to_bfloat(random(f32, M)), Stored(np.zeros((M, N), f32))
        settings = {"BIAS_POINTER": Device(bias), "D_SCALE_POINTER": scalar(5)}
        matmul(describe(EPILOGUE="EPILOGUE_BIAS", **settings), *self.factors, d)
        self.close(d.get(), self.a @ self.b + wide(from_bfloat(bias))[:, None], 1)

    def test_relu_with_a_mask_factors_for_rows_and_a_narrow_addend(self):
        alphas, betas = (f32(generator.integers(-3, 4, M)) for _ in range(2))
        c, mask = E5M2.integers(M, N), Device(np.zeros((32, N), np.uint8))
        auxiliary = {"EPILOGUE_AUX_POINTER": mask, "EPILOGUE_AUX_LD": 256}
        vectors = {"POINTER_MODE": "POINTER_MODE_DEVICE_VECTOR"}
        product = describe(EPILOGUE="EPILOGUE_RELU_AUX", **auxiliary, **vectors)
        d = Stored(np.zeros((M, N), f32))
        matmul(product, *self.factors, d, Device(alphas), Device(betas), E5M2.stored(c))
        inputs = alphas[:, None] * (self.a @ self.b) + betas[:, None] * c
        self.equal(d.get(), np.maximum(inputs, 0))
        self.equal(np.unpackbits(mask.get(), 0, M, "little"), inputs > 0)

        sums, d = blank(f32, M), Stored(np.zeros((M, N), f32))
        gradient = {"BIAS_POINTER": sums, "BIAS_DATA_TYPE": "R_32F"}
        matmul(describe(EPILOGUE="EPILOGUE_DRELU_BGRAD", **auxiliary, **gradient), *self.factors, d)
        self.equal(d.get(), (self.a @ self.b) * (inputs > 0))
        self.equal(sums, d.get().sum(1))

    def test_a_factor_of_zero_hides_any_nan(self):
        nans = Stored(np.full((M, K), 0x7F, np.uint8), kind=E4M3.name)
        c = f32(generator.integers(-9, 9, (M, N)))
        for alpha, scale, expected in ((0, 1, c), (1, 0, c), (1, 1, c * np.nan)):
            d, maximum = Stored(c), scalar(1e9)
            product = describe(B_SCALE_POINTER=scalar(scale), AMAX_D_POINTER=maximum)
            matmul(product, nans, self.factors[1], d, f32(alpha), f32(1), d)
            self.equal(d.get(), expected)
            self.equal(maximum, np.abs(expected).max())

    def test_gelu_keeps_its_input_with_a_scale_of_its_own(self):
        d, kept = Stored(np.zeros((M, N), np.float16)), blank(np.uint8, M, N)
        maxima, inputs = [scalar(0), scalar(0)], self.a @ self.b / -64
        auxiliary = {"POINTER": kept, "LD": kept.ld, "DATA_TYPE": E4M3.name}
        auxiliary |= {"SCALE_POINTER": scalar(16), "AMAX_POINTER": maxima[0]}
        settings = {f"EPILOGUE_AUX_{name}": it for name, it in auxiliary.items()}
        product = describe(EPILOGUE="EPILOGUE_GELU_AUX", AMAX_D_POINTER=maxima[1], **settings)
        matmul(product, *self.factors, d, f32(-1 / 64))
        self.close(d.get(), gelu(inputs), 1)
        self.equal(E4M3.numbers[kept.get()], E4M3.rounded(16 * inputs))
        self.equal(maxima[0], np.abs(inputs).max())
        self.close(maxima[1], gelu(inputs).max())

    def test_scales_of_vectors_and_blocks(self):
        pairs = [(it, it) for it in ("OUTER_VEC_32F", "VEC32_UE8M0", "VEC128_32F")]
        pairs += itertools.permutations(("VEC128_32F", "BLK128x128_32F"))
        for (first, second), by_rows in itertools.product(pairs, (False, True)):
            (of_a, each_a), (of_b, each_b) = scales(first, M), scales(second, N)
            pointers = {"A_SCALE_POINTER": Device(of_a), "B_SCALE_POINTER": Device(of_b)}
            product = describe(A_SCALE_MODE=mode(first), B_SCALE_MODE=mode(second), **pointers)
            d = Stored(np.zeros((M, N), f32))
            matmul(product, E4M3.stored(self.a, by_rows), E4M3.stored(self.b, not by_rows), d)
            a, b = self.a * each_a, self.b * each_b.T
            if first == "VEC32_UE8M0":
                self.equal(d.get(), a @ b)
            else:
                self.assertLess((np.abs(d.get() - a @ b) / (np.abs(a) @ np.abs(b))).max(), 2**-20)

    def test_a_result_gets_a_scale_for_each_run(self):
        d, exact = E4M3.stored(np.zeros((M, N))), self.a @ self.b
        runs = np.abs(np.pad(exact, [(0, -M % 32), (0, 0)])).reshape(-1, 32, N).max(1)
        exponents = np.ceil(np.log2(runs / 448))
        found = blank(np.uint8, len(tiled(exponents.T)))
        product = describe(D_OUT_SCALE_MODE=mode("VEC32_UE8M0"), D_OUT_SCALE_POINTER=found)
        matmul(product, *self.factors, d)
        self.equal(found, tiled(exponents.T + 127))
        self.equal(E4M3.numbers[d.get()], E4M3.rounded(exact / 2 ** exponents.repeat(32, 0)[:M]))

    def test_what_is_refused(self):
        d, halves = Stored(np.zeros((M, N), f32)), Stored(np.float16(self.b))
        for status, product, b in (
            ("NOT_SUPPORTED", describe(), halves),
            ("NOT_SUPPORTED", describe("COMPUTE_16F", "R_16F"), self.factors[1]),
            ("NOT_SUPPORTED", describe(A_SCALE_MODE=mode("VEC16_UE4M3")), self.factors[1]),
            ("NOT_SUPPORTED", describe(C_SCALE_MODE=mode("VEC128_32F")), self.factors[1]),
            ("NOT_SUPPORTED", describe(EPILOGUE="EPILOGUE_BGRADA"), self.factors[1]),
            ("INVALID_VALUE", describe(B_SCALE_MODE=np.int32(77)), self.factors[1]),
            ("INVALID_VALUE", describe(D_OUT_SCALE_POINTER=scalar(1)), self.factors[1]),
        ):
            with self.fails(lt, f"STATUS_{status}"):
                matmul(product, self.factors[0], b, d)
        with self.fails(lt, "STATUS_INVALID_VALUE"):
            matmul(describe(A_SCALE_POINTER=scalar(1)), Stored(np.float16(self.a)), halves, d)


if __name__ == "__main__":
    unittest.main()
