"""cuDNN's convolutions, through the legacy calls and the backend API."""

import itertools
import unittest

import numpy as np
from graphs import child, execute, node
from harness import random, wide
from tensors import TYPES, WORK, Tensor, TensorTest, described, dnn, factor, handle, unset


class Geometry:
    """Computes by its definition, one tap at a time."""

    def __init__(self, x, w, strides, dilations, before, after=None):
        self.x, self.w, self.groups = x, w, x[1] // w[1]
        self.strides, self.dilations, self.before = strides, dilations, before
        self.after = after or before
        room = np.add(x[2:], before) + self.after - np.multiply(dilations, np.subtract(w[2:], 1))
        self.y = (x[0], w[0], *((room - 1) // strides + 1))

    def results(self, x, w, dy):
        """y, and the gradients by x and by w."""
        pads = [(0, 0), (0, 0), *zip(self.before, self.after, strict=True)]
        x, w, dy = np.pad(wide(x), pads), wide(w), wide(dy)
        y, dx, dw = np.zeros(self.y), np.zeros(x.shape), np.zeros(w.shape)
        for tap, output in itertools.product(np.ndindex(w.shape[2:]), range(len(w))):
            first = output // (len(w) // self.groups) * w.shape[1]
            starts = np.multiply(tap, self.dilations)
            window = map(
                slice, starts, starts + np.multiply(self.y[2:], self.strides), self.strides
            )
            seen = (slice(None), slice(first, first + w.shape[1]), *window)
            weights = w[output, :, *tap].reshape(-1, *[1] * len(tap))
            y[:, output] += (x[seen] * weights).sum(1)
            dx[seen] += dy[:, output, None] * weights
            dw[output, :, *tap] = (
                np.moveaxis(x[seen] * dy[:, output, None], 1, 0).reshape(w.shape[1], -1).sum(1)
            )
        inside = (
            slice(left, size - right) for size, (left, right) in zip(x.shape, pads, strict=True)
        )
        return y, dx[*inside], dw

    def descriptor(self, dtype, mode="CROSS_CORRELATION"):
        lists = map(np.int32, (self.before, self.strides, self.dilations))
        settings = (len(self.strides), *lists, mode, TYPES[dtype])
        descriptor = described("Convolution", *settings, setter="SetConvolutionNdDescriptor")
        dnn.SetConvolutionGroupCount(descriptor, self.groups)
        return descriptor


GEOMETRIES = [
    Geometry((2, 3, 9), (5, 3, 4), [2], [1], [3]),
    Geometry((2, 6, 7, 8), (4, 3, 3, 2), [2, 1], [1, 3], [1, 0]),
    Geometry((3, 20, 5, 5), (20, 1, 3, 3), [1, 1], [1, 1], [1, 1]),
    Geometry((1, 17, 1, 6), (33, 17, 1, 1), [1, 4], [1, 1], [0, 2]),
    Geometry((2, 2, 4, 5, 6), (3, 2, 2, 3, 1), [1, 2, 3], [2, 1, 1], [0, 1, 0]),
]
PLANE = GEOMETRIES[1]


class Filter(Tensor):
    def __init__(self, values, layout="packed"):
        super().__init__(values, layout)
        form = "TENSOR_NHWC" if layout == "channels last" else "TENSOR_NCHW"
        settings = (TYPES[self.dtype], form, values.ndim, np.int32(values.shape))
        self.layout = described("Filter", *settings, setter="SetFilterNdDescriptor")


class Legacy(TensorTest):
    def check(self, geometry, t, layout, alpha, beta, mode, exact=False):
        x, w, dy = (random(t, *shape) for shape in (geometry.x, geometry.w, geometry.y))
        if exact:
            x, w, dy = (np.round(8 * it) for it in (x, w, dy))
        flip = (lambda it: np.flip(it, range(2, it.ndim))) if mode == "CONVOLUTION" else np.asarray
        y, dx, dw = geometry.results(x, flip(w), dy)
        filters = "channels last" if layout == "channels last" else "packed"
        inputs, weights, errors = Tensor(x, layout), Filter(w, filters), Tensor(dy, layout)
        options = (geometry.descriptor(t, mode), 0, *WORK, factor(t, beta))
        for name, operands, output, expected in [
            ("Forward", (*inputs, *weights), lambda old: Tensor(old, layout), y),
            ("BackwardData", (*weights, *errors), lambda old: Tensor(old, layout), dx),
            ("BackwardFilter", (*inputs, *errors), lambda old: Filter(old, filters), flip(dw)),
        ]:
            old = random(t, *expected.shape)
            result = output(old if beta else old * t(np.nan))
            dnn[f"Convolution{name}"](handle, factor(t, alpha), *operands, *options, *result)
            roundings = 0 if exact else 1 if t == np.float16 else 20
            self.close(result, alpha * expected + beta * wide(old), roundings)

    def test_every_shape_type_and_layout(self):
        layouts = ("packed", "channels last", "gaps")
        for geometry, t, layout in itertools.product(GEOMETRIES, TYPES, layouts):
            with self.subTest(shape=geometry.x, type=t, layout=layout):
                self.check(geometry, t, layout, 1, 0, "CROSS_CORRELATION")
                self.check(geometry, t, layout, 0.5, -2, "CONVOLUTION")

    def test_shapes_that_a_library_has_no_fast_code_for(self):
        for geometry in [
            Geometry((5, 24, 30, 29), (24, 3, 3, 3), [1, 1], [1, 1], [1, 1]),
            Geometry((3, 64, 13, 12), (16, 64, 3, 3), [1, 1], [2, 3], [2, 9]),
            Geometry((9, 16, 2, 2), (16, 16, 3, 3), [1, 1], [1, 1], [1, 1]),
            Geometry((2, 6, 5, 33, 35), (4, 3, 2, 16, 16), [2, 16, 16], [2, 1, 1], [1, 0, 3]),
        ]:
            with self.subTest(shape=geometry.x):
                self.check(geometry, np.float32, "packed", 1, 0, "CROSS_CORRELATION")
                self.check(geometry, np.float32, "channels last", 0.5, -2, "CONVOLUTION")

    def test_small_filters_of_many_channels_are_exact_on_integers(self):
        for x, outputs, before in [
            ((3, 32, 5, 7), 48, [1, 1]),
            ((2, 48, 19, 23), 32, [0, 3]),
            ((13, 144, 2, 2), 32, [1, 1]),
            ((5, 32, 67, 10), 80, [2, 0]),
        ]:
            geometry = Geometry(x, (outputs, x[1], 3, 3), [1, 1], [1, 1], before)
            with self.subTest(shape=x):
                self.check(geometry, np.float32, "packed", 1, 0, "CROSS_CORRELATION", exact=True)
                self.check(geometry, np.float32, "channels last", 0.5, -2, "CONVOLUTION")
                self.check(geometry, np.float16, "gaps", 1, 0, "CROSS_CORRELATION")

    def test_extremes_reach_only_the_windows_that_hold_them_and_keep_their_kind(self):
        geometry = Geometry((1, 32, 12, 12), (32, 32, 3, 3), [1, 1], [1, 1], [1, 1])
        for extreme, beta in itertools.product((np.nan, np.inf, 3e38), (0, 1)):
            x, w, y = (random(np.float32, *shape) for shape in (geometry.x, geometry.w, geometry.y))
            x[0, 5, 2, 3] = x[0, 5, 2, 4] = x[0, 9, 9, 8] = extreme
            w = (np.abs(w) + 1) / 64
            result, one = Tensor(y), np.float32(1)
            options = (geometry.descriptor(np.float32), 0, *WORK, np.float32(beta))
            dnn.ConvolutionForward(handle, one, *Tensor(x), *Filter(w), *options, *result)
            with self.subTest(extreme=extreme, beta=beta), np.errstate(invalid="ignore"):
                expected = geometry.results(x, w, y)[0] + beta * y
                np.testing.assert_allclose(result.get(), expected, rtol=1e-5, atol=1e-5)

    def test_a_batch_that_is_unfolded_in_parts(self):
        geometry = Geometry((3, 1, 1 << 17), (1, 1, 49), [1], [1], [0])
        x, w, dy = (random(np.float64, *shape) for shape in (geometry.x, geometry.w, geometry.y))
        dw, options = Filter(w), (geometry.descriptor(np.float64), 0, *WORK, np.float64(0))
        dnn.ConvolutionBackwardFilter(handle, np.float64(1), *Tensor(x), *Tensor(dy), *options, *dw)
        expected = sum(np.correlate(a[0], b[0]) for a, b in zip(x, dy, strict=True))
        self.close(dw, expected[None, None], 500)

    def test_bias_and_activation_in_a_graph(self):
        t, stream, own = np.float32, self.new_stream(), dnn.output("Create")
        x, w, z, bias = (random(t, *it) for it in (PLANE.x, PLANE.w, PLANE.y, (1, 4, 1, 1)))
        y, relu = Tensor(z), described("Activation", "ACTIVATION_RELU", 0, 0)
        first = (own, t(2), *Tensor(x), *Filter(w), PLANE.descriptor(t), 0, *WORK)
        rest = (t(3), *y, *Tensor(bias), relu, *y)
        dnn.SetStream(own, stream)
        launch = self.captured(stream, lambda: dnn.ConvolutionBiasActivationForward(*first, *rest))
        self.equal(y.get(), z)
        launch()
        self.close(y, np.maximum(2 * PLANE.results(x, w, z)[0] + 3 * z + bias, 0))

        sums = unset(t, bias.shape)
        dnn.ConvolutionBackwardBias(handle, t(1), *Tensor(z), t(0), *sums)
        self.close(sums, wide(z).sum((0, 2, 3), keepdims=True))

    def test_sizes_are_told_and_checked(self):
        t, sizes = np.float32, np.zeros(4, np.int32)
        x, w, options = (
            Tensor(random(t, *PLANE.x)),
            Filter(random(t, *PLANE.w)),
            PLANE.descriptor(t),
        )
        dnn.GetConvolutionNdForwardOutputDim(options, x.layout, w.layout, 4, sizes)
        self.equal(sizes, PLANE.y)
        for y in (x, (dnn.output("CreateTensorDescriptor"), x), (unset(t, PLANE.y).layout, None)):
            with self.fails(dnn, "STATUS_BAD_PARAM"):
                dnn.ConvolutionForward(handle, t(1), *x, *w, options, 0, *WORK, t(0), *y)


def tensor_node(number, tensor, **flags):
    lists = {"DIMENSIONS": ("INT64", *tensor.shape), "STRIDES": ("INT64", *tensor.strides)}
    kind = ("DATA_TYPE", TYPES[tensor.dtype])
    return child(
        node("TENSOR", "TENSOR", UNIQUE_ID=("INT64", number), DATA_TYPE=kind, **lists, **flags)
    )


def pointwise_node(mode, operands, **settings):
    options = node("POINTWISE", "POINTWISE", MODE=("POINTWISE_MODE", mode), **settings)
    kind = "OPERATION_POINTWISE"
    return node(kind, kind, PW_DESCRIPTOR=child(options), **operands)


def convolution_node(geometry):
    lists = {
        "DILATIONS": geometry.dilations,
        "FILTER_STRIDES": geometry.strides,
        "PRE_PADDINGS": geometry.before,
        "POST_PADDINGS": geometry.after,
        "SPATIAL_DIMS": [len(geometry.strides)],
    }
    settings = {name: ("INT64", *values) for name, values in lists.items()}
    mode = ("CONVOLUTION_MODE", "CROSS_CORRELATION")
    return child(node("CONVOLUTION", "CONVOLUTION", CONV_MODE=mode, **settings))


class Backend(TensorTest):
    LOPSIDED = Geometry(PLANE.x, PLANE.w, [2, 1], [1, 3], [0, 2], [3, 1])

    def test_each_pass_with_uneven_padding(self):
        geometry = self.LOPSIDED
        values = [random(np.float32, *shape) for shape in (geometry.y, geometry.x, geometry.w)]
        expected = geometry.results(values[1], values[2], values[0])
        forms = [
            ("FORWARD", "FORWARD", ("Y", "X", "W")),
            ("BACKWARD_DATA", "BWD_DATA", ("DY", "DX", "W")),
            ("BACKWARD_FILTER", "BWD_FILTER", ("DY", "X", "DW")),
        ]
        for written, (kind, prefix, names) in enumerate(forms):
            tensors = dict(enumerate(Tensor(it, "channels last") for it in values))
            operands = {
                name: tensor_node(index, tensors[index]) for index, name in enumerate(names)
            }
            operands |= {"CONV_DESC": convolution_node(geometry), "ALPHA": ("FLOAT", 3)}
            stem = "OPERATION_CONVOLUTION_"
            execute([node(stem + kind, stem + prefix, **operands)], tensors)
            self.close(tensors[written], 3 * expected[written])

    def test_a_chain_through_virtual_tensors_in_any_order(self):
        t, geometry = np.float32, self.LOPSIDED
        x, w, bias = (random(t, *shape) for shape in (geometry.x, geometry.w, (1, 4, 1, 1)))
        tensors = {1: Tensor(x), 2: Tensor(w), 3: Tensor(bias), 4: unset(t, geometry.y, "gaps")}
        nodes = {number: tensor_node(number, tensor) for number, tensor in tensors.items()}
        nodes |= {it: tensor_node(it, tensors[4], IS_VIRTUAL=("BOOLEAN", 1)) for it in (5, 6, 7)}
        nodes[8] = tensor_node(8, unset(t, (1, 1, 1, 1)), IS_BY_VALUE=("BOOLEAN", 1))
        scale, kind = t([0.25]), "OPERATION_CONVOLUTION_FORWARD"
        leak = {"RELU_LOWER_CLIP_SLOPE": ("DOUBLE", 0.1)}
        sum_operands = {"XDESC": nodes[5], "BDESC": nodes[3], "YDESC": nodes[6]}
        operations = [
            pointwise_node("POINTWISE_RELU_FWD", {"XDESC": nodes[7], "YDESC": nodes[4]}, **leak),
            node(
                kind, kind, X=nodes[1], W=nodes[2], Y=nodes[5], CONV_DESC=convolution_node(geometry)
            ),
            pointwise_node(
                "POINTWISE_MUL", {"XDESC": nodes[6], "BDESC": nodes[8], "YDESC": nodes[7]}
            ),
            pointwise_node("POINTWISE_ADD", sum_operands | {"ALPHA2": ("FLOAT", 2)}),
        ]
        execute(operations, tensors | {8: scale.ctypes.data})
        sums = (geometry.results(x, w, np.zeros(geometry.y))[0] + 2 * bias) / 4
        self.close(tensors[4], np.where(sums > 0, sums, 0.1 * sums))

    def test_what_cannot_run_has_no_graph(self):
        x = Tensor(random(np.float32, 1, 2, 3))
        operands = {"XDESC": tensor_node(1, x), "YDESC": tensor_node(2, x)}
        with self.fails(dnn, "STATUS_NOT_SUPPORTED"):
            execute([node("OPERATION_NORM_FORWARD", "")], {1: x, 2: x})
        with self.fails(dnn, "STATUS_BAD_PARAM"):
            execute([pointwise_node("POINTWISE_IDENTITY", operands)], {1: x})


if __name__ == "__main__":
    unittest.main()
