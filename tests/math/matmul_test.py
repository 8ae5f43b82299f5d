"""cuBLASLt."""

import itertools
import unittest

import numpy as np
from harness import OPERATIONS, Device, Library, MathTest, blank, padded, random, wide

lt = Library("cublasLt", "cublasLt.h")
handle = lt.output("Create")
M, N, K = 150, 70, 37
ONE, ZERO = np.float32(1), np.float32(0)


def gelu(x):
    return x * (1 + np.tanh(np.sqrt(2 / np.pi) * (x + 0.044715 * x**3))) / 2


def set_attributes(kind, descriptor, prefix, attributes):
    """A string is an enumerator, a Device its address, and a plain integer has 64 bits."""
    for name, value in attributes.items():
        if isinstance(value, str):
            value = np.int32(lt.value(value))
        value = value if isinstance(value, np.generic) else np.int64(int(value))
        lt[f"{kind}SetAttribute"](descriptor, f"{prefix}_{name}", value, value.nbytes)
    return descriptor


class Stored:
    def __init__(self, values, by_rows=False, kind=None):
        self.by_rows, self.device = by_rows, padded(values.mT if by_rows else values)
        shape = (kind or self.device.type, *values.shape[-2:], self.device.ld)
        attributes = {
            "ORDER": "ORDER_ROW" if by_rows else "ORDER_COL",
            "BATCH_COUNT": np.int32(len(values) if values.ndim == 3 else 1),
            "STRIDED_BATCH_OFFSET": self.device.stride,
        }
        layout = lt.output("MatrixLayoutCreate", *shape, at=0)
        self.layout = set_attributes("MatrixLayout", layout, "MATRIX_LAYOUT", attributes)

    def __iter__(self):
        return iter((self.device, self.layout))

    def get(self):
        return self.device.get().mT if self.by_rows else self.device.get()


def describe(compute="COMPUTE_32F", scale="R_32F", **attributes):
    product = lt.output("MatmulDescCreate", compute, scale, at=0)
    return set_attributes("MatmulDesc", product, "MATMUL_DESC", attributes)


def matmul(product, a, b, d, alpha=ONE, beta=ZERO, c=None, stream=None):
    operands = (*a, *b, beta, *(c or (None, d.layout)), *d)
    lt.Matmul(handle, product, alpha, *operands, None, None, 0, stream)


class Products(MathTest):
    def setUp(self):
        super().setUp()
        self.a, self.b = random(np.float32, M, K), random(np.float32, K, N)
        self.product = wide(self.a) @ self.b

    def finished(self, epilogue, **attributes):
        d = Stored(np.full((M, N), np.nan, np.float32))
        product = describe(EPILOGUE=f"EPILOGUE_{epilogue}", **attributes)
        matmul(product, Stored(self.a), Stored(self.b), d)
        return d.get()

    def test_every_order_and_transposition(self):
        alpha, beta = np.complex64(2 - 1j), np.complex64(0.5j)
        for op, *by_rows in itertools.product(OPERATIONS, *[(False, True)] * 3):
            a, b, c = (random(np.complex64, *it) for it in ((2, 9, 9), (9, 5), (2, 9, 5)))
            operands = (Stored(a, by_rows[0]), Stored(b, by_rows[1]))
            d = Stored(c * np.nan, by_rows[2])
            matmul(describe(scale="C_32F", TRANSA=op), *operands, d, alpha, beta, Stored(c))
            self.close(d.get(), alpha * OPERATIONS[op](wide(a)) @ b + beta * c)

    def test_bias_and_relu_with_its_gradient(self):
        bias, mask = random(np.float32, M), Device(np.zeros((32, N), np.uint8))
        auxiliary = {"EPILOGUE_AUX_POINTER": mask, "EPILOGUE_AUX_LD": 256}
        self.close(self.finished("BIAS", BIAS_POINTER=Device(bias)), self.product + bias[:, None])
        d = self.finished("RELU_AUX_BIAS", BIAS_POINTER=Device(bias), **auxiliary)
        self.close(d, np.maximum(self.product + bias[:, None], 0))
        self.equal(np.unpackbits(mask.get(), 0, bitorder="little")[:M], d > 0)
        sums, expected = blank(np.float32, M), self.product * (d > 0)
        self.close(self.finished("DRELU_BGRAD", BIAS_POINTER=sums, **auxiliary), expected)
        self.close(sums, expected.sum(1))

    def test_gelu_with_its_gradient(self):
        inputs, x = blank(np.float32, M, N), self.product
        auxiliary = {"EPILOGUE_AUX_POINTER": inputs, "EPILOGUE_AUX_LD": inputs.ld}
        self.close(self.finished("GELU_AUX", **auxiliary), gelu(x))
        self.close(inputs, x)
        self.close(self.finished("DGELU", **auxiliary), x * gelu(x + 1e-20j).imag * 1e20)

    def test_gradients_of_a_bias_from_the_factors(self):
        for epilogue, sums in (("BGRADA", wide(self.a).sum(1)), ("BGRADB", wide(self.b).sum(0))):
            found = blank(np.float32, len(sums))
            self.close(self.finished(epilogue, BIAS_POINTER=found), self.product)
            self.close(found, sums)

    def test_a_factor_for_each_row_in_a_graph(self):
        alphas, betas, c = random(np.float32, M), random(np.float32, M), random(np.float32, M, N)
        product, d = describe(POINTER_MODE="POINTER_MODE_DEVICE_VECTOR"), Stored(c)
        operands = (Stored(self.a), Stored(self.b), d, Device(alphas), Device(betas), d)
        stream = self.new_stream()
        self.captured(stream, lambda: matmul(product, *operands, stream))()
        self.close(d.get(), alphas[:, None] * self.product + betas[:, None] * c)

    def test_bytes_saturate_and_halves_round_once(self):
        a, b, d = random(np.int8, M, K), random(np.int8, K, N), Stored(np.zeros((M, N), np.int8))
        matmul(describe("COMPUTE_32I"), Stored(a), Stored(b), d, np.float32(2**-8))
        self.equal(d.get(), np.clip(np.rint(wide(a) @ b / 256), -128, 127))
        a, b, bias = (random(np.float16, *shape) for shape in ((M, K), (K, N), (M,)))
        d = Stored(np.zeros((M, N), np.float16))
        product = describe(EPILOGUE="EPILOGUE_BIAS", BIAS_POINTER=Device(bias))
        matmul(product, Stored(a), Stored(b), d)
        self.close(d.get(), wide(a) @ b + bias[:, None], 0.51)

    def test_a_transform_changes_order_and_type(self):
        b, c = random(np.float16, K, M), Stored(np.zeros((M, K), np.float32), by_rows=True)
        options = lt.output("MatrixTransformDescCreate", "R_32F", at=0)
        set_attributes("MatrixTransformDesc", options, "MATRIX_TRANSFORM_DESC", {"TRANSB": "OP_T"})
        lt.MatrixTransform(handle, options, ONE, *Stored(self.a), -ONE, *Stored(b), *c, None)
        self.close(c.get(), wide(self.a) - b.T)

    def test_the_heuristic_finds_an_algorithm_only_for_what_can_run(self):
        a, b, d = (Stored(it).layout for it in (self.a, self.b, self.product.astype(np.float32)))
        results, preference = np.zeros((2, 24), np.int32), lt.output("MatmulPreferenceCreate")
        query = (a, b, d, d, preference, 2, results)
        self.assertEqual(lt.output("MatmulAlgoGetHeuristic", handle, describe(), *query), 1)
        self.equal(results[:, 18], [0, lt.value("STATUS_NOT_SUPPORTED")])
        lt.MatmulAlgoCheck(handle, describe(), a, b, d, d, results, results)
        with self.fails(lt, "STATUS_INVALID_VALUE"):
            lt.output("MatmulAlgoGetHeuristic", handle, describe(TRANSA="OP_T"), *query)
        with self.fails(lt, "STATUS_NOT_SUPPORTED"):
            lt.output("MatmulAlgoGetHeuristic", handle, describe("COMPUTE_64F", "R_64F"), *query)

    def test_a_descriptor_lives_in_the_programs_memory(self):
        room, value = np.zeros(33, np.uint64), np.zeros(1, np.int64)
        attribute = "MATMUL_DESC_EMULATION_DESCRIPTOR"
        with self.fails(lt, "STATUS_INVALID_VALUE"):
            lt.MatmulDescSetAttribute(room, attribute, value, 8)
        lt.MatmulDescInit_internal(room, 256, "COMPUTE_32F", "R_32F")
        lt.MatmulDescSetAttribute(room, attribute, np.int64(-5), 8)
        self.assertEqual(lt.output("MatmulDescGetAttribute", room.copy(), attribute, value, 8), 8)
        self.equal([value[0], room[-1]], [-5, 0])
        with self.fails(lt, "STATUS_INVALID_VALUE"):
            lt.MatmulDescSetAttribute(room, attribute, value, 4)
        with self.fails(lt, "STATUS_INVALID_VALUE"):
            self.finished("BIAS")


if __name__ == "__main__":
    unittest.main()
