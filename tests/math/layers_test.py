"""cuDNN's other layers. A gradient is checked against differences of the definition."""

import itertools
import unittest

import numpy as np
from harness import Device, random, wide
from numpy.lib.stride_tricks import sliding_window_view
from tensors import WORK, Tensor, TensorTest, described, dnn, gradient, handle, unset

f32 = np.float32
ONE, ZERO = f32(1), f32(0)
LAYOUTS = ("packed", "channels last", "gaps")


def softmax(x, axes):
    return np.exp(x) / np.exp(x).sum(axes, keepdims=True)


class Layers(TensorTest):
    def check_legacy(self, name, options, function, x, layout):
        def forward(alpha, x, beta, y):
            dnn[f"{name}Forward"](handle, *options, alpha, *x, beta, *y)

        def backward(alpha, y, dy, x, beta, dx):
            inputs = () if name == "Softmax" else x
            dnn[f"{name}Backward"](handle, *options, alpha, *y, *dy, *inputs, beta, *dx)

        with self.subTest(name, options=options, layout=layout):
            self.check_layer(function, x, forward, backward, layout)

    def test_arithmetic_broadcasts(self):
        a, b, old = random(f32, 2, 3, 4, 5), random(f32, 1, 3, 1, 5), random(f32, 2, 3, 4, 5)
        for name, function in [
            ("ADD", np.add),
            ("MUL", np.multiply),
            ("MIN", np.minimum),
            ("MAX", np.maximum),
        ]:
            c, options = Tensor(old, "gaps"), described("OpTensor", f"OP_TENSOR_{name}", 0, 0)
            dnn.OpTensor(handle, options, f32(2), *Tensor(a), f32(3), *Tensor(b), ONE, *c)
            self.close(c, function(2 * a, 3 * b) + old)
        c = Tensor(old, "channels last")
        dnn.AddTensor(handle, f32(2), *Tensor(b), ONE, *c)
        dnn.ScaleTensor(handle, *c, f32(4))
        self.close(c, 8 * b + 4 * old)
        dnn.SetTensor(handle, *c, f32(7))
        self.equal(c.get(), 7)
        with self.fails(dnn, "STATUS_BAD_PARAM"):
            dnn.AddTensor(handle, ONE, *c, ONE, *Tensor(b))

    def test_activations(self):
        x = random(f32, 2, 3, 4, 5) * np.geomspace(f32(1e-3), f32(200), 5, dtype=f32)
        for mode, function in {
            "SIGMOID": lambda x: 1 / (1 + np.exp(-x)),
            "RELU": lambda x: np.maximum(x, 0),
            "TANH": np.tanh,
            "CLIPPED_RELU": lambda x: np.clip(x, 0, 0.5),
            "ELU": lambda x: np.where(x > 0, x, 0.5 * np.expm1(x)),
            "SWISH": lambda x: x / (1 + np.exp(-x)),
        }.items():
            options = [described("Activation", f"ACTIVATION_{mode}", 1, 0.5)]
            self.check_legacy(
                "Activation", options, function, x / (40 if mode == "SWISH" else 1), "gaps"
            )

    def test_swish_keeps_a_beta_that_was_set_first(self):
        options, x = dnn.output("CreateActivationDescriptor"), random(f32, 2, 3, 4, 5)
        dnn.SetActivationDescriptorSwishBeta(options, 3)
        dnn.SetActivationDescriptor(options, "ACTIVATION_SWISH", 1, 0)
        self.check_legacy("Activation", [options], lambda x: x / (1 + np.exp(-3 * x)), x, "packed")

    def test_comparisons_drop_or_propagate_nan_as_asked(self):
        x = f32([[[[np.nan, 1, -2, np.nan], [3, np.nan, np.nan, -4]]]])
        other = f32([[[[2, np.nan, 0, np.nan], [0, 0, -1, -5]]]])
        for nan, (least, greatest) in enumerate([(np.fmin, np.fmax), (np.minimum, np.maximum)]):
            y = unset(f32, x.shape)
            for mode, expected in [
                ("RELU", greatest(x, 0)),
                ("CLIPPED_RELU", least(greatest(x, 0), 2)),
            ]:
                options = described("Activation", f"ACTIVATION_{mode}", nan, 2)
                dnn.ActivationForward(handle, options, ONE, *Tensor(x), ZERO, *y)
                self.equal(y.get(), expected)
            for name, function in [("MIN", least), ("MAX", greatest)]:
                options = described("OpTensor", f"OP_TENSOR_{name}", 0, nan)
                dnn.OpTensor(handle, options, ONE, *Tensor(x), ONE, *Tensor(other), ZERO, *y)
                self.equal(y.get(), function(x, other))
            settings = ("POOLING_MAX", nan, 2, 2, 0, 0, 2, 2)
            pool = described("Pooling", *settings, setter="SetPooling2dDescriptor")
            pooled = unset(f32, (1, 1, 1, 2))
            dnn.PoolingForward(handle, pool, ONE, *Tensor(x), ZERO, *pooled)
            self.equal(pooled.get().ravel(), [np.nan, np.nan] if nan else [3, -2])
            if not nan:
                dy = Tensor(f32([[[[5, 6]]]]))
                dnn.PoolingBackward(handle, pool, ONE, *pooled, *dy, *Tensor(x), ZERO, *y)
                self.equal(y.get().ravel(), [0, 0, 6, 0, 5, 0, 0, 0])

    def test_softmax(self):
        for layout, (mode, axes) in itertools.product(
            LAYOUTS, [("CHANNEL", 1), ("INSTANCE", (1, 2, 3))]
        ):
            for algorithm, finish in [("ACCURATE", np.asarray), ("LOG", np.log)]:
                options = [f"SOFTMAX_{algorithm}", f"SOFTMAX_MODE_{mode}"]

                def function(x, axes=axes, finish=finish):
                    return finish(softmax(x, axes))

                self.check_legacy("Softmax", options, function, random(f32, 2, 3, 2, 2), layout)

    def test_local_response_norm(self):
        for window, layout in zip((1, 4, 5, 16), itertools.cycle(LAYOUTS)):

            def function(x, window=window):
                ends = ((window - 1) // 2, window // 2)
                squares = sliding_window_view(
                    np.pad(x * x, [(0, 0), ends, (0, 0), (0, 0)]), window, 1
                )
                return x / (1.5 + 3 * squares.mean(-1)) ** 0.6

            options = [described("LRN", window, 3, 0.6, 1.5), "LRN_CROSS_CHANNEL_DIM1"]
            self.check_legacy("LRNCrossChannel", options, function, random(f32, 2, 7, 2, 2), layout)

    def test_pooling(self):
        def windows(x, filler):
            padded = np.pad(x, [(0, 0), (0, 0), (1, 1), (0, 0)], constant_values=filler)
            return sliding_window_view(padded, (3, 2), (2, 3))[:, :, ::2]

        for mode, function in {
            "MAX": lambda x: windows(x, -np.inf).max((4, 5)),
            "AVERAGE_COUNT_INCLUDE_PADDING": lambda x: windows(x, 0).mean((4, 5)),
            "AVERAGE_COUNT_EXCLUDE_PADDING": lambda x: np.nanmean(windows(x, np.nan), (4, 5)),
        }.items():
            settings = (f"POOLING_{mode}", 1, 3, 2, 1, 0, 2, 1)
            options = [described("Pooling", *settings, setter="SetPooling2dDescriptor")]
            self.check_legacy(
                "Pooling", options, function, random(f32, 2, 2, 5, 4), "channels last"
            )

    def check_batch_norm(self, mode, axes, layout, saves):
        x, dy = random(f32, 4, 35, 2, 2) + 3, random(f32, 4, 35, 2, 2)
        mean, variance = wide(x).mean(axes, keepdims=True), wide(x).var(axes, keepdims=True)
        scale, bias = random(f32, 2, *mean.shape)

        def normalized(x):
            return (x - x.mean(axes, keepdims=True)) / np.sqrt(x.var(axes, keepdims=True) + 0.01)

        start, inputs, y = (
            (handle, f"BATCHNORM_{mode}", ONE, ZERO),
            Tensor(x, layout),
            unset(f32, x.shape),
        )
        vectors = (*Tensor(scale), Tensor(bias))
        running = [Tensor(np.ones_like(scale)) for _ in range(2)]
        saved = [unset(f32, scale.shape) if saves else None for _ in range(2)]
        dnn.BatchNormalizationForwardTraining(
            *start, *inputs, *y, *vectors, 0.25, *running, 0.01, *saved
        )
        self.close(y, normalized(wide(x)) * scale + bias)
        count = x.size // scale.size
        averages = 0.75 + mean / 4, 0.75 + variance * count / (count - 1) / 4
        for tensor, expected in zip(running, averages, strict=True):
            self.close(tensor, expected)
        dnn.BatchNormalizationForwardInference(*start, *inputs, *y, *vectors, *running, 0.01)
        self.close(y, (x - averages[0]) / np.sqrt(averages[1] + 0.01) * scale + bias)

        dx, sums = unset(f32, x.shape, layout), [unset(f32, scale.shape) for _ in range(2)]
        batches = (*inputs, *Tensor(dy), *dx)
        dnn.BatchNormalizationBackward(
            *start, ONE, ZERO, *batches, *Tensor(scale), *sums, 0.01, *saved
        )
        self.close(dx, gradient(normalized, x, dy * scale))
        self.close(sums[0], (dy * normalized(wide(x))).sum(axes, keepdims=True))
        self.close(sums[1], wide(dy).sum(axes, keepdims=True))

    def test_batch_norm(self):
        modes = [("SPATIAL", (0, 2, 3)), ("PER_ACTIVATION", 0)]
        for (mode, axes), layout, saves in itertools.product(modes, LAYOUTS, (False, True)):
            with self.subTest(mode, layout=layout, saves=saves):
                self.check_batch_norm(mode, axes, layout, saves)

    def test_spatial_transformer(self):
        def points(theta):
            rows, columns = np.meshgrid(np.linspace(-1, 1, 3), np.linspace(-1, 1, 4), indexing="ij")
            return np.stack([columns, rows, np.ones((3, 4))], -1) @ theta.mT[:, None]

        def sample(x, grid):
            def shares(coordinates, size):
                return np.maximum(
                    1 - abs((coordinates[..., None] + 1) / 2 * (size - 1) - np.arange(size)), 0
                )

            return np.einsum(
                "nchw,nijh,nijw->ncij", x, shares(grid[..., 1], 5), shares(grid[..., 0], 6)
            )

        x, theta, dy = random(f32, 2, 2, 5, 6), random(f32, 2, 2, 3), random(f32, 2, 2, 3, 4)
        settings = ("SAMPLER_BILINEAR", "DATA_FLOAT", 4, np.int32(dy.shape))
        start = (
            handle,
            described("SpatialTransformer", *settings, setter="SetSpatialTransformerNdDescriptor"),
        )
        grid, d_grid, y, dx, d_theta = (
            unset(f32, it) for it in [(2, 3, 4, 2)] * 2 + [dy.shape, x.shape, theta.shape]
        )
        dnn.SpatialTfGridGeneratorForward(*start, Tensor(theta), grid)
        self.close(grid, points(wide(theta)))
        dnn.SpatialTfSamplerForward(*start, ONE, *Tensor(x), grid, ZERO, *y)
        self.close(y, sample(wide(x), wide(grid.get())))
        dnn.SpatialTfSamplerBackward(
            *start, ONE, *Tensor(x), ZERO, *dx, ONE, *Tensor(dy), grid, ZERO, d_grid
        )
        dnn.SpatialTfGridGeneratorBackward(*start, d_grid, d_theta)
        self.close(dx, gradient(lambda x: sample(x, points(wide(theta))), x, dy))
        self.close(d_theta, gradient(lambda theta: sample(wide(x), points(theta)), theta, dy))

    def test_ctc_loss_sums_every_path(self):
        labels, steps = [(1, 1), (2, 1), (), (2, 2)], np.int32([4, 3, 4, 2])

        def costs(scores):
            chances, totals = softmax(scores, 2), np.zeros(len(labels))
            for member, label in enumerate(labels):
                for path in itertools.product(range(3), repeat=steps[member]):
                    if tuple(symbol for symbol, _ in itertools.groupby(path) if symbol) == label:
                        totals[member] += chances[range(len(path)), member, path].prod()
            return -np.log(np.where(totals > 0, totals, 1))

        scores = random(f32, 4, 4, 3)
        lists = [np.int32([*itertools.chain(*labels)]), np.int32([*map(len, labels)]), steps]
        settings = ("DATA_FLOAT", "LOSS_NORMALIZATION_SOFTMAX", 0)
        options = described("CTCLoss", *settings, setter="SetCTCLossDescriptorEx")
        for on_host in (True, False):
            found, slopes = unset(f32, (4,)), unset(f32, scores.shape)
            if on_host:
                dnn.CTCLoss(handle, *Tensor(scores), *lists, found, *slopes, 0, options, *WORK)
            else:
                operands = (*Tensor(scores), *map(Device, lists), found, *slopes)
                dnn.CTCLoss_v8(handle, 0, options, *operands, 0, None)
            self.close(found, costs(wide(scores)))
            self.close(slopes, gradient(costs, scores, 1))
        dnn.SetCTCLossDescriptor_v9(options, *settings[:2], "CTC_SKIP_OOB_GRADIENTS", 2)
        for layout in LAYOUTS:
            expected = gradient(costs, scores, 1)
            expected[:, 3] = 7  # two steps cannot spell that label
            slopes = Tensor(np.full_like(scores, 7), layout)
            dnn.CTCLoss(handle, *Tensor(scores), *lists, found, *slopes, 0, options, *WORK)
            np.testing.assert_allclose(slopes.get(), expected, rtol=0, atol=2e-6)
        with self.fails(dnn, "STATUS_BAD_PARAM"):
            dnn.CTCLoss(
                handle, *Tensor(scores), lists[0] + 1, *lists[1:], found, *slopes, 0, options, *WORK
            )


if __name__ == "__main__":
    unittest.main()
