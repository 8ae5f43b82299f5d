"""cuDNN's recurrent networks, against their equations applied to one sequence at a time."""

import operator
import unittest
from dataclasses import dataclass
from functools import partial

import numpy as np
from harness import Device, random, wide
from tensors import TYPES, Tensor, TensorTest, described, dnn, gradient, handle, unset

f32 = np.float32


@dataclass
class Form:
    lengths: tuple = (2, 3, 1)
    longest: int = 3
    input: int = 2
    hidden: int = 3
    dtype: type = f32
    layout: str = "BATCH_MAJOR_UNPACKED"

    def stored(self, values):
        """From an array with a row for each sequence."""
        if "BATCH" in self.layout:
            return values
        values = values.swapaxes(0, 1)
        present = np.arange(self.longest)[:, None] < self.lengths
        return values[present] if "_PACKED" in self.layout else values


def logistic(x):
    return 1 / (1 + np.exp(-x))


def step(cell, fresh, carried, h, c):
    """From the two shares of each gate's sum."""
    sums = fresh + carried
    if cell == "LSTM":
        c = logistic(sums[1]) * c + logistic(sums[0]) * np.tanh(sums[2])
        return logistic(sums[3]) * np.tanh(c), c
    if cell == "GRU":
        candidate = np.tanh(fresh[2] + logistic(sums[0]) * carried[2])
        return candidate + logistic(sums[1]) * (h - candidate), c
    return np.tanh(sums[0]) if cell == "RNN_TANH" else np.maximum(sums[0], 0), c


class Network:
    """Its arrays have a row for each sequence, and its tensors the layout of its form."""

    def __init__(self, cell, bias, directions, output=None, dropout=None, form=None, on=handle):
        self.form = form = form or Form()
        self.cell, self.directions, self.output = cell, directions, output or form.hidden
        self.on, self.call, self.size = on, operator.call, np.dtype(form.dtype).itemsize
        self.gates = {"LSTM": 4, "GRU": 3}.get(cell, 1)
        kinds = (cell, bias, directions - 1, 0, *[TYPES[form.dtype]] * 2, 0)
        settings = (0, *kinds, form.input, form.hidden, self.output, 2, dropout, 0)
        self.descriptor = described("RNN", *settings, setter="SetRNNDescriptor_v8")
        self.bytes = dnn.output("GetRNNWeightSpaceSize", handle, self.descriptor)
        matrices = range(2 * self.gates + (self.output != form.hidden))
        self.places = [[[*self.find(p, it)] for it in matrices] for p in range(2 * directions)]
        self.x, self.y = (self.sequences(size) for size in (form.input, directions * self.output))

    def find(self, *which):
        """The indices of a matrix's elements, and of its bias's."""
        layouts, addresses = (
            [dnn.output("CreateTensorDescriptor") for _ in range(2)],
            np.zeros((2, 1), int),
        )
        outputs = (layouts[0], addresses[0], layouts[1], addresses[1])
        dnn.GetRNNWeightParams(handle, self.descriptor, which[0], self.bytes, 8, which[1], *outputs)
        for layout, (address,) in zip(layouts, addresses, strict=True):
            sizes = np.zeros(3, np.int32)
            dnn.GetTensorNdDescriptor(layout, 3, None, np.zeros(1, np.int32), sizes, None)
            first = (address - 8) // self.size
            yield (first + np.arange(sizes.prod())).reshape(sizes[1:]) if address else None

    def sequences(self, size):
        form = self.form
        kinds = (TYPES[form.dtype], f"RNN_DATA_LAYOUT_{form.layout}")
        sizes = (form.longest, len(form.lengths), size, np.int32(form.lengths))
        return described("RNNData", *kinds, *sizes, form.dtype(0))

    def run_pass(self, index, weights, inputs, h, c):
        outputs, order = [], slice(None, None, -1 if index % self.directions else 1)
        for x in inputs[order]:
            shares = [
                weights[matrix] @ (x if number < self.gates else h)
                + (0 if bias is None else weights[bias][:, 0])
                for number, (matrix, bias) in enumerate(self.places[index][: 2 * self.gates])
            ]
            h, c = step(self.cell, *np.split(np.array(shares), 2), h, c)
            h = h if self.output == self.form.hidden else weights[self.places[index][-1][0]] @ h
            outputs.append(h)
        return np.array(outputs)[order], h, c

    def results(self, x, h, c, weights):
        y, h, c = (
            np.zeros((*x.shape[:2], self.directions * self.output), x.dtype),
            h.copy(),
            c.copy(),
        )
        for member, length in enumerate(self.form.lengths):
            if length == 0:
                continue
            inputs = x[member, :length]
            for layer in np.arange(2 * self.directions).reshape(2, -1):
                parts = [
                    self.run_pass(p, weights, inputs, h[p, member], c[p, member]) for p in layer
                ]
                outputs, h[layer, member], c[layer, member] = zip(*parts, strict=True)
                inputs = np.hstack(outputs)
            y[member, :length] = inputs
        return (y, h, c) if self.cell == "LSTM" else (y, h)

    def operands(self):
        form, states = self.form, (2 * self.directions, len(self.form.lengths))
        shapes = (
            (states[1], form.longest, form.input),
            (*states, self.output),
            (*states, form.hidden),
        )
        return [random(form.dtype, *shape) for shape in (*shapes, (self.bytes // self.size,))]

    def forward(self, x, h, c, weights, mode="FWD_MODE_TRAINING"):
        size = dnn.output("GetRNNTempSpaceSizes", handle, self.descriptor, mode, self.x, None)
        self.spaces = (0, None, size, Device(np.full(size, -1, np.int8)))
        x = self.form.stored(x)
        shapes = ((*x.shape[:-1], self.directions * self.output), h.shape, c.shape)
        y, hy, cy = (unset(x.dtype, it) for it in shapes)
        states = (*Tensor(h), hy, *Tensor(c), cy)
        data = (self.x, Tensor(x), self.y, y, *states, self.bytes, Tensor(weights))
        self.call(dnn.RNNForward, self.on, self.descriptor, mode, None, *data, *self.spaces)
        return y, hy, cy

    def backward(self, x, h, c, weights, dy, dhy, dcy, mode="WGRAD_MODE_ADD"):
        """By default, the weights' gradient is added to the weights."""
        x, dy, sums = self.form.stored(x), self.form.stored(dy), Tensor(weights)
        dx, dh, dc = (unset(it.dtype, it.shape) for it in (x, h, c))
        states = (*Tensor(h), Tensor(dhy), dh, *Tensor(c), Tensor(dcy), dc)
        data = (self.y, None, Tensor(dy), self.x, dx, *states, self.bytes, Tensor(weights))
        self.call(dnn.RNNBackwardData_v8, self.on, self.descriptor, None, *data, *self.spaces)
        operands = (self.x, Tensor(x), *Tensor(h), self.y, None, self.bytes, sums, *self.spaces)
        self.call(dnn.RNNBackwardWeights_v8, self.on, self.descriptor, mode, None, *operands)
        return dx, dh, dc, sums


class Recurrent(TensorTest):
    def check(self, network):
        operands = network.operands()
        expected = network.results(*map(wide, operands))
        for mode in ("FWD_MODE_INFERENCE", "FWD_MODE_TRAINING"):
            results = network.forward(*operands, mode)
            for actual, wanted in zip(results, expected, strict=False):
                self.close(actual, wanted)

        errors = [random(f32, *it.shape) for it in results]
        weights = np.concatenate([it.ravel() for it in errors[: len(expected)]])
        for index, actual in enumerate(network.backward(*operands, *errors)):

            def flat(value, index=index):
                changed = [value if at == index else wide(it) for at, it in enumerate(operands)]
                return np.concatenate([it.ravel() for it in network.results(*changed)])

            if index != 2 or network.cell == "LSTM":
                earlier = operands[3] if index == 3 else 0
                self.close(actual, gradient(flat, operands[index], weights) + earlier)

    def test_each_cell(self):
        for settings in [
            ("LSTM", "RNN_DOUBLE_BIAS", 1),
            ("LSTM", "RNN_SINGLE_INP_BIAS", 2, 2),
            ("GRU", "RNN_DOUBLE_BIAS", 2),
            ("RNN_TANH", "RNN_SINGLE_REC_BIAS", 2),
            ("RNN_RELU", "RNN_NO_BIAS", 1),
        ]:
            with self.subTest(settings):
                self.check(Network(*settings))

    def check_along_a_direction(self, network):
        """Each gradient's product with a random change is the slope along that change."""
        form, count = network.form, 3 if network.cell == "LSTM" else 2
        operands = network.operands()
        operands[3] /= form.dtype(form.hidden**0.5)
        exact = [*map(wide, operands)]
        expected = network.results(*exact)
        results = network.forward(*operands)
        for actual, wanted in zip(results, (form.stored(expected[0]), *expected[1:]), strict=False):
            self.close(actual, wanted)

        errors = [random(form.dtype, *it.shape) for it in (expected[0], *operands[1:3])]
        gradients = network.backward(*operands, *errors, "WGRAD_MODE_SET")
        for index in (*range(count), 3):
            change = random(np.float64, *exact[index].shape)
            # A complex step has no difference that could cancel.
            moved = network.results(
                *(it + 1j * (1e-20 * change if at == index else 0) for at, it in enumerate(exact))
            )
            slope = sum((a.imag * b).sum() for a, b in zip(moved, errors, strict=False)) * 1e20
            terms = wide(gradients[index].get()) * (change if index else form.stored(change))
            bound = 20 * float(np.finfo(form.dtype).eps) * np.linalg.norm(terms)
            self.assertAlmostEqual(terms.sum(), slope, delta=bound)

    def test_each_layout_and_type_over_several_blocks(self):
        ragged = (4, 0, 2, 4, 1, 3) * 3
        packed = Form((5, 5, 4, 2, 1, 1), 5, 9, 70, np.float64, "SEQ_MAJOR_PACKED")
        for cell, output, form in (
            ("LSTM", 20, Form(ragged, 6, 66, 35, f32, "SEQ_MAJOR_UNPACKED")),
            ("GRU", None, packed),
            ("LSTM", None, Form(ragged, 4, 8, 16, np.float16)),
            ("RNN_TANH", None, Form((2, 1) * 260, 2, 1, 2)),
        ):
            with self.subTest(cell, form=form.layout, dtype=form.dtype):
                network = Network(cell, "RNN_DOUBLE_BIAS", 2, output, form=form)
                self.check_along_a_direction(network)

    def test_each_step_in_a_graph(self):
        on, stream = dnn.output("Create"), self.new_stream()
        dnn.SetStream(on, stream)
        network = Network("GRU", "RNN_DOUBLE_BIAS", 2, on=on)
        network.call = lambda *call: self.captured(stream, partial(*call))()
        self.check_along_a_direction(network)

    def test_dropout_follows_its_seed_and_keeps_the_mean(self):
        """With positive weights the network is linear."""
        size = dnn.output("DropoutGetStatesSize", handle)
        state = (Device(np.zeros(size, np.int8)), size, 7)
        dropout = described("Dropout", handle, 0.25, *state)
        network = Network("RNN_RELU", "RNN_NO_BIAS", 1, dropout=dropout)
        operands = [abs(it) for it in network.operands()]
        draws = [network.forward(*operands)[0].get() for _ in range(300)]
        expected = network.results(*map(wide, operands))[0]
        np.testing.assert_allclose(np.mean(draws, 0), expected, rtol=0.1)
        self.assertFalse(np.array_equal(*draws[:2]))
        self.close(network.forward(*operands, "FWD_MODE_INFERENCE")[0], expected)

        dnn.SetDropoutDescriptor(dropout, handle, 0.25, *state)
        y = network.forward(*operands)[0].get()
        self.equal(y, draws[0])
        # A linear function is the sum of its arguments times their slopes.
        errors = (np.ones_like(y), operands[1] * 0, operands[2])
        dx, dh, _, _ = network.backward(*operands, *errors)
        total = (dx.get() * operands[0]).sum() + (dh.get() * operands[1]).sum()
        np.testing.assert_allclose(total, y.sum(), rtol=1e-5)

    def test_a_space_that_is_too_small_is_refused(self):
        network = Network("GRU", "RNN_DOUBLE_BIAS", 1)
        operands = network.operands()
        network.bytes -= 4
        with self.fails(dnn, "STATUS_BAD_PARAM"):
            network.forward(*operands)

    def test_a_dropout_descriptor_is_read_back(self):
        state = Device(np.zeros(dnn.output("DropoutGetStatesSize", handle), np.int8))
        dropout = described("Dropout", handle, 0.25, state, state.length, 2**40 + 1)
        found = f32([0]), np.int64([0]), np.int64([0])
        dnn.GetDropoutDescriptor(dropout, handle, *found)
        self.assertEqual([it.item() for it in found], [0.25, int(state), 2**40 + 1])

    def test_clipped_cells_are_refused(self):
        network, memory = Network("LSTM", "RNN_NO_BIAS", 1), Device(np.zeros(1000, f32))
        operands = (network.x, memory, network.y, memory, *[None] * 6, network.bytes, memory)
        call = (handle, network.descriptor, "FWD_MODE_INFERENCE", None, *operands, 0, None, 0, None)
        dnn.RNNForward(*call)
        dnn.RNNSetClip_v9(network.descriptor, "RNN_CLIP_MINMAX", -1, 1)
        with self.fails(dnn, "STATUS_NOT_SUPPORTED"):
            dnn.RNNForward(*call)


if __name__ == "__main__":
    unittest.main()
