"""Each operation of cuDNN's graphs, and what becomes of plans."""

import json
import math
import unittest

import numpy as np
from attention_test import LENGTHS, Attention, Case
from graphs import Graph, child, node, run_plan
from harness import ON_GPU, Device, MathTest, random, wide
from tensors import dnn

f32 = np.float32
erf = np.vectorize(math.erf)

ACTIVATIONS = {
    "RELU": lambda x: np.maximum(x, 0),
    "TANH": np.tanh,
    "SIGMOID": lambda x: 1 / (1 + np.exp(-x)),
    "ELU": lambda x: np.where(x > 0, x, np.expm1(x)),
    "GELU": lambda x: x * (1 + erf(x / np.sqrt(2))) / 2,
    "SOFTPLUS": lambda x: np.log1p(np.exp(x)),
    "SWISH": lambda x: x / (1 + np.exp(-x)),
    "GELU_APPROX_TANH": lambda x: x * (1 + np.tanh(np.sqrt(2 / np.pi) * (x + 0.044715 * x**3))) / 2,
}
OF_ONE = {f"{name}_FWD": function for name, function in ACTIVATIONS.items()} | {
    "ABS": np.abs,
    "CEIL": np.ceil,
    "COS": np.cos,
    "ERF": erf,
    "EXP": np.exp,
    "FLOOR": np.floor,
    "IDENTITY": np.asarray,
    "LOGICAL_NOT": np.logical_not,
    "NEG": np.negative,
    "SIN": np.sin,
    "TAN": np.tan,
}
OF_POSITIVES = {
    "LOG": np.log,
    "RECIPROCAL": np.reciprocal,
    "RSQRT": lambda x: x**-0.5,
    "SQRT": np.sqrt,
}
OF_TWO = {
    "ADD": np.add,
    "ADD_SQUARE": lambda a, b: a + b * b,
    "ATAN2": np.arctan2,
    "CMP_EQ": np.equal,
    "CMP_GE": np.greater_equal,
    "CMP_GT": np.greater,
    "CMP_LE": np.less_equal,
    "CMP_LT": np.less,
    "CMP_NEQ": np.not_equal,
    "DIV": np.divide,
    "LOGICAL_AND": np.logical_and,
    "LOGICAL_OR": np.logical_or,
    "MAX": np.maximum,
    "MIN": np.minimum,
    "MOD": np.fmod,
    "MUL": np.multiply,
    "POW": np.power,
    "SUB": np.subtract,
}
REDUCTIONS = {
    "ADD": np.sum,
    "MUL": np.prod,
    "MIN": np.min,
    "MAX": np.max,
    "AMAX": lambda x, **how: np.abs(x).max(**how),
    "AVG": np.mean,
    "NORM1": lambda x, **how: np.abs(x).sum(**how),
    "NORM2": lambda x, **how: np.sqrt((x * x).sum(**how)),
    "MUL_NO_ZEROS": lambda x, **how: np.where(x == 0, 1, x).prod(**how),
}


class Operations(MathTest):
    def check_pointwise(self, mode, expected, *operands):
        """Alone, and before a reduction that changes nothing but which engine runs it."""
        for dtype, fused in ((f32, False), (f32, True), (np.float64, True)):
            with self.subTest(mode, dtype=dtype, fused=fused):
                graph = Graph()
                y, given = graph.output(expected.shape, dtype), [*map(graph.given, operands)]
                result = graph.apply(mode, *given, out=None if fused else y)
                if fused:
                    graph.reduce("ADD", result, y)
                graph.run()
                self.close(y.get().astype(f32), expected)

    def test_every_pointwise_mode(self):
        x = (np.arange(-300, 300) / 32).astype(f32).reshape(1, 1, 600)
        other = f32([-2, 1, 3]).reshape(3, 1, 1)
        for mode, function in OF_ONE.items():
            self.check_pointwise(mode, wide(function(wide(x))), x)
        for mode, function in OF_POSITIVES.items():
            self.check_pointwise(mode, function(wide(x) + 10), x + 10)
        for mode, function in OF_TWO.items():
            a = x + 10 if mode == "POW" else x
            self.check_pointwise(mode, wide(function(wide(a), other)), a, other)
        self.check_pointwise("BINARY_SELECT", np.where(x > 1, x, other), x, other, f32(x > 1))
        x += 0.01
        for name, function in ACTIVATIONS.items():
            slope = (function(wide(x) + 1e-6) - function(wide(x) - 1e-6)) / 2e-6
            self.check_pointwise(f"{name}_BWD", slope * other, x, other)

    def test_the_exponential_reaches_its_limits(self):
        graph, x = Graph(), f32([[-np.inf, -200, -80, 88.5, 89, np.inf, np.nan]])
        y = graph.apply("EXP", graph.given(x), out=graph.output(x.shape))
        graph.run()
        with np.errstate(over="ignore"):
            np.testing.assert_allclose(y.get(), np.exp(x), rtol=1e-6)

    def test_remainders_are_exact(self):
        a, b = np.array([1e300, -7.5, 0.3, 6, np.inf]), np.array([[3.1], [-1e-200], [0], [np.inf]])
        graph = Graph()
        rest = graph.apply("MOD", graph.given(a[None]), graph.given(b))
        y = graph.reduce("ADD", rest, graph.output(rest.shape, np.float64))
        graph.run()
        with np.errstate(invalid="ignore"):
            self.equal(y.get(), np.fmod(a, b))

    def test_every_reduction_over_any_axes(self):
        x = 1 + random(f32, 2, 3, 131, 7) / 16
        x[0, 0, 0, :2] = 0, -2
        for operator, function in REDUCTIONS.items():
            for axes in ((3,), (2,), (0,), (1, 3), (0, 1, 2, 3)):
                with self.subTest(operator, axes=axes):
                    graph, expected = Graph(), function(wide(x), axis=axes, keepdims=True)
                    y = graph.reduce(operator, graph.given(x), graph.output(expected.shape))
                    graph.run()
                    self.close(y.get(), expected, 200 if "MUL" in operator else 4)

    def test_products_of_any_shape_and_order(self):
        for m, k, n in ((1, 1, 1), (1, 5, 3), (3, 5, 1), (4, 1, 3), (130, 600, 520)):
            for order in "CF":
                graph, a, b = Graph(), random(f32, 2, m, k), random(f32, 1, k, n)
                given = [graph.given(it.copy(order)) for it in (a, b)]
                c = graph.multiply(*given, out=graph.output((2, m, n)))
                graph.run()
                self.close(c.get(), wide(a) @ b)

    def test_a_product_of_halves_has_sums_of_floats(self):
        graph, a, b = Graph(), random(np.float16, 2, 70, 40), random(np.float16, 2, 66, 40)
        c = graph.output((2, 70, 66))
        graph.multiply(graph.given(a), graph.transpose(graph.given(b)), out=c)
        graph.run()
        self.close(c.get(), wide(a) @ b.mT)

    def test_attention_in_halves_throughout(self):
        """A GPU then rounds the shares to halves, for its matrix cores."""
        attention = Attention(Case(batch=4, width=32, lengths=LENGTHS, ragged=True, groups=2))
        attention.arrays["o"] = attention.arrays["o"].astype(np.float16)
        attention.memory["o"] = Device(attention.arrays["o"].ravel(), 5000)
        attention.forward_as_one_operation().run()
        self.close(attention.got("o"), attention.expected()["o"], 2)

    def test_lengths_shorten_a_product(self):
        graph, a, b = Graph(), random(f32, 3, 4, 5), random(f32, 3, 5, 6)
        lengths = np.int32([[2, 9, 4], [6, 3, 5], [3, 5, 0]])
        expected = np.full((3, 4, 6), -1.0)
        for member, (m, n, k) in enumerate(lengths.T):
            expected[member, :m, :n] = wide(a[member, :m, :k]) @ b[member, :k, :n]
            a[member, :, k:] = np.nan
        given = [graph.given(it) for it in (a, b, *lengths.reshape(3, 3, 1, 1))]
        c = graph.multiply(*given, out=graph.output(expected.shape), padding=-1)
        graph.run()
        self.close(c.get(), expected)

    def test_integers_are_exact(self):
        graph, a = Graph(), np.full((1, 2, 2001), 127, np.int8)
        sums = graph.multiply(graph.given(a), graph.given(a.mT))
        divisors, precision = np.int32([[[1, -4]]]), ("DATA_TYPE", "DATA_INT32")
        y = graph.output((1, 2, 2), np.int32)
        graph.apply("DIV", sums, graph.given(divisors), out=y, MATH_PREC=precision)
        graph.run()
        self.equal(y.get(), np.trunc(np.full((1, 2, 2), 2001 * 127**2) / divisors))

    def test_a_reduction_that_every_band_reads(self):
        graph, values = Graph(), random(f32, 2, 300, 9)
        x = graph.given(values)
        centred = graph.apply("SUB", x, graph.reduce("AVG", x, graph.tensor((1, 1, 9))))
        y = graph.multiply(x, graph.multiply(graph.transpose(centred), centred))
        y = graph.apply("ADD", y, graph.index(x, 0), out=graph.output(x.shape))
        graph.run()
        centred = wide(values) - wide(values).mean((0, 1))
        self.close(y.get(), values @ (centred.mT @ centred) + [[[0]], [[1]]])

    def test_virtual_tensors_that_are_larger_than_any_given(self):
        """A GPU cuts each sum's operand into parts of 2^18 elements, along any axes."""
        for shape, kept in (
            ((1, 1, 700, 500), (1, 1, 1, 500)),
            ((1, 1, 9, 40000), (1, 1, 1, 1)),
            ((2, 10, 250, 260), (2, 2, 250, 1)),
            ((3, 8, 200, 200), (1, 4, 1, 200)),
        ):
            graph, (*members, m, n) = Graph(), shape
            a, b = random(f32, *members, m, 1), random(f32, 1, 1, 1, n)
            x = graph.apply("ABS", graph.apply("ADD", graph.given(a), graph.given(b)))
            y = graph.reduce("ADD", x, graph.output(kept))
            graph.run()
            groups = [size for it in zip(kept, np.array(shape) // kept, strict=True) for size in it]
            self.close(y.get(), np.abs(wide(a) + b).reshape(groups).sum((1, 3, 5, 7)), 4)

    def test_a_virtual_factor_that_is_larger_than_any_given(self):
        graph, a, b, x = Graph(), random(f32, 600, 1), random(f32, 1, 500), random(f32, 2, 600)
        square = graph.apply("ADD", graph.given(a), graph.given(b))
        wider = graph.multiply(graph.given(x), square, out=graph.output((2, 500)))
        taller = graph.multiply(square, graph.transpose(graph.given(b)))
        turned = graph.apply("NEG", graph.transpose(taller), out=graph.output((1, 600)))
        graph.run()
        self.close(wider.get(), x @ (wide(a) + b))
        self.close(turned.get(), -b @ (wide(a) + b).T)

    def test_more_members_than_a_grid_has_rows(self):
        graph, x = Graph(), random(f32, 3, 22000, 1, 2)
        y = graph.reduce("MAX", graph.given(x), graph.output((3, 22000, 1, 1)))
        graph.run()
        self.equal(y.get(), x.max(3, keepdims=True))

    def test_results_are_rounded_to_their_types_and_saturate(self):
        x = f32([[-1e10, -200, -2.5, 0.4, 1.5, 200, 1e10, np.nan]])
        for dtype in (np.int8, np.int32, np.int64):
            graph, limits = Graph(), np.iinfo(dtype)
            y = graph.reduce("ADD", graph.given(x), graph.output(x.shape, dtype))
            graph.run()
            self.equal(y.get(), np.nan_to_num(wide(x)).round().clip(limits.min, limits.max))

    def test_the_longest_chain_of_operations(self):
        graph = Graph()
        one, y = graph.scalar(1, 2), graph.reduce("ADD", graph.given(f32([[1, 2]])))
        for _ in range(998):
            y = graph.apply("ADD", y, one)
        y = graph.apply("NEG", y, out=graph.output((1, 1)))
        graph.run()
        self.equal(y.get(), -1001)

    def test_a_reshape_is_a_view_of_memory(self):
        graph, x = Graph(), random(np.float16, 2, 3, 20)
        given = graph.given(x)
        views = [
            graph.reshape(it, graph.tensor((4, 6, 5), strides=(5, 20, 1)))
            for it in (given, graph.apply("ABS", given))
        ]
        y = graph.apply("ADD", *views, out=graph.output((4, 6, 5)))
        graph.run()
        self.equal(y.get(), (x + np.abs(x)).reshape(6, 4, 5).swapaxes(0, 1))

    def test_draws_follow_the_seed_and_the_offset(self):
        def draws(*state):
            graph = Graph()
            given = [graph.given(np.int64([[it]])) for it in state]
            y = graph.draw(0.25, *given, graph.output((2, 200, 100)))
            graph.run()
            return y.get()

        first = draws(1, 0)
        self.equal(first, draws(1, 0))
        self.assertAlmostEqual(first.mean(), 0.25, delta=0.01)
        shifted = [np.roll(first, 1, axis) for axis in range(3)]
        for other in (draws(2, 0), draws(1, 1), draws(1 + 2**32, 0), *shifted):
            self.assertAlmostEqual((first * other).mean(), 0.25**2, delta=0.006)


class Plans(MathTest):
    SAVED = ("ATTR_EXECUTION_PLAN_JSON_REPRESENTATION", "TYPE_CHAR")

    def setUp(self):
        super().setUp()
        self.graph, self.a = Graph(), random(f32, 1, 5, 5)
        self.x, self.y = self.graph.given(self.a), self.graph.output((1, 5, 5))

    def loaded(self, text):
        plan = dnn.output("BackendCreateDescriptor", "BACKEND_EXECUTION_PLAN_DESCRIPTOR")
        dnn.BackendSetAttribute(plan, *self.SAVED, len(text), np.frombuffer(text, np.uint8))
        dnn.BackendFinalize(plan)
        return plan

    def test_a_plan_is_saved_and_loaded(self):
        product, leak = self.graph.multiply(self.x, self.x), ("DOUBLE", -0.3)
        self.graph.apply("RELU_FWD", product, out=self.y, RELU_LOWER_CLIP_SLOPE=leak)
        query = (self.graph.plan(), *self.SAVED)
        room = np.zeros(dnn.output("BackendGetAttribute", *query, 0, None, at=4), np.uint8)
        dnn.BackendGetAttribute(*query, len(room), None, room)
        text = room.tobytes()
        self.assertIsInstance(json.loads(text.removesuffix(b"\0")), dict)
        run_plan(self.loaded(text), self.graph.addresses)
        square = wide(self.a) @ self.a
        self.close(self.y.get(), np.where(square > 0, square, -0.3 * square))
        for end in range(20, len(text) - 2, 7):
            with self.fails(dnn, "STATUS_BAD_PARAM"):
                self.loaded(text[:end])
        with self.fails(dnn, "STATUS_SERIALIZATION_VERSION_MISMATCH"):
            self.loaded(b'{"engineId": 3}')

    def test_a_captured_graph_keeps_its_scalars(self):
        square, scale = self.graph.multiply(self.x, self.x), self.graph.scalar(3, 3)
        self.graph.apply("MUL", square, scale, out=self.y)
        plan, on, stream = self.graph.plan(), dnn.output("Create"), self.new_stream()
        dnn.SetStream(on, stream)
        launch = self.captured(stream, lambda: run_plan(plan, self.graph.addresses, on))
        dnn.BackendDestroyDescriptor(plan)
        self.graph.scalars[0][0] = 0
        launch()
        self.close(self.y.get(), 3 * wide(self.a) @ self.a)

    def test_what_cannot_run_has_no_plan(self):
        def refused(status, build):
            self.graph.operations = []
            build(self.graph)
            with self.fails(dnn, f"STATUS_{status}"):
                self.graph.plan()

        x, y, loop = self.x, self.y, self.graph.tensor((1, 5, 5))
        offsets = self.graph.given(np.int32([0, 25]).reshape(2, 1, 1)).node
        ragged = self.graph.tensor(x.shape, address=x.memory, RAGGED_OFFSET_DESC=offsets)
        truths = self.graph.tensor(x.shape, np.bool_, address=x.memory)
        refused("BAD_PARAM", lambda it: it.multiply(x, it.output((1, 4, 5)), out=y))
        refused("BAD_PARAM", lambda it: it.reduce("ADD", x, it.output((1, 5, 2))))
        refused("BAD_PARAM", lambda it: it.reshape(x, it.tensor((1, 5, 5), strides=(1, 9, 1))))
        refused("BAD_PARAM", lambda it: it.multiply(it.multiply(loop, x), x, out=loop))
        refused("BAD_PARAM", lambda it: it.multiply(loop, x, out=y))
        refused("BAD_PARAM", lambda it: it.index(x, 3))
        refused("NOT_SUPPORTED", lambda it: it.multiply(ragged, x, out=y))
        refused("NOT_SUPPORTED", lambda it: it.multiply(x, x, m=it.scalar(2, 3), out=y))
        refused("NOT_SUPPORTED", lambda it: it.apply("BINARY_SELECT", x, x, truths, out=y))
        refused("NOT_SUPPORTED", lambda it: it.add("PAGED_CACHE_LOAD", YDESC=y))
        uniform = ("RNG_DISTRIBUTION", "RNG_DISTRIBUTION_UNIFORM")
        options = child(node("RNG", "RNG", DISTRIBUTION=uniform))
        refused("NOT_SUPPORTED", lambda it: it.add("RNG", YDESC=y, DESC=options))

    @unittest.skipUnless(ON_GPU, "the host allocates later, in the stream's turn")
    def test_a_temporary_that_does_not_fit_is_an_error_and_no_more(self):
        graph, side = Graph(), 1 << 20
        square = graph.apply("ADD", *(graph.output(it) for it in ((1, side, 1), (1, 1, side))))
        view = graph.reshape(square, graph.tensor((2, side // 2, side)))
        graph.reduce("ADD", view, graph.output((1, 1, 1)))
        with self.fails(dnn, "STATUS_ALLOC_FAILED"):
            graph.run()
        self.graph.multiply(self.x, self.x, out=self.y)
        self.graph.run()
        self.close(self.y.get(), wide(self.a) @ self.a)

    def test_shapes_cannot_be_overridden(self):
        self.graph.multiply(self.x, self.x, out=self.y)
        with self.fails(dnn, "STATUS_NOT_SUPPORTED"):
            run_plan(self.graph.plan(), self.graph.addresses, OVERRIDE_UNIQUE_IDS=("INT64", 1))


if __name__ == "__main__":
    unittest.main()
