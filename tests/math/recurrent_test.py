"""cuDNN's recurrent networks, against their equations applied to one sequence at a time."""

import unittest

import numpy as np
from harness import Device, random, wide
from tensors import Tensor, TensorTest, described, dnn, gradient, handle, unset

f32 = np.float32
LENGTHS, INPUT, HIDDEN = (2, 3, 1), 2, 3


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
    def __init__(self, cell, bias, directions, output=HIDDEN, dropout=None):
        self.cell, self.directions, self.output = cell, directions, output
        self.gates = {"LSTM": 4, "GRU": 3}.get(cell, 1)
        settings = (0, cell, bias, directions - 1, 0, 0, 0, 0, INPUT, HIDDEN, output, 2, dropout, 0)
        self.descriptor = described("RNN", *settings, setter="SetRNNDescriptor_v8")
        self.bytes = dnn.output("GetRNNWeightSpaceSize", handle, self.descriptor)
        matrices = range(2 * self.gates + (output != HIDDEN))
        self.places = [[[*self.find(p, it)] for it in matrices] for p in range(2 * directions)]
        self.x, self.y = (self.sequences(size) for size in (INPUT, directions * output))

    def find(self, *which):
        """The indices of a matrix's elements, and of its bias's."""
        layouts, addresses = (
            [dnn.output("CreateTensorDescriptor") for _ in range(2)],
            np.zeros((2, 1), int),
        )
        outputs = (layouts[0], addresses[0], layouts[1], addresses[1])
        dnn.GetRNNWeightParams(handle, self.descriptor, which[0], self.bytes, 4, which[1], *outputs)
        for layout, (address,) in zip(layouts, addresses, strict=True):
            sizes = np.zeros(3, np.int32)
            dnn.GetTensorNdDescriptor(layout, 3, None, np.zeros(1, np.int32), sizes, None)
            yield (
                (address // 4 - 1 + np.arange(sizes.prod())).reshape(sizes[1:]) if address else None
            )

    def sequences(self, size):
        layout = "RNN_DATA_LAYOUT_BATCH_MAJOR_UNPACKED"
        return described("RNNData", 0, layout, 3, 3, size, np.int32(LENGTHS), f32(0))

    def run_pass(self, index, weights, inputs, h, c):
        outputs, order = [], slice(None, None, -1 if index % self.directions else 1)
        for x in inputs[order]:
            shares = [
                weights[matrix] @ (x if number < self.gates else h)
                + (0 if bias is None else weights[bias][:, 0])
                for number, (matrix, bias) in enumerate(self.places[index][: 2 * self.gates])
            ]
            h, c = step(self.cell, *np.split(np.array(shares), 2), h, c)
            h = h if self.output == HIDDEN else weights[self.places[index][-1][0]] @ h
            outputs.append(h)
        return np.array(outputs)[order], h, c

    def results(self, x, h, c, weights):
        y, h, c = np.zeros((3, 3, self.directions * self.output)), h.copy(), c.copy()
        for member, length in enumerate(LENGTHS):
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
        passes = 2 * self.directions
        shapes = (3, 3, INPUT), (passes, 3, self.output), (passes, 3, HIDDEN), (self.bytes // 4,)
        return [random(f32, *shape) for shape in shapes]

    def forward(self, x, h, c, weights, mode="FWD_MODE_TRAINING"):
        size = dnn.output("GetRNNTempSpaceSizes", handle, self.descriptor, mode, self.x, None)
        self.spaces = (0, None, size, Device(np.zeros(size, np.int8)))
        y, hy, cy = (
            unset(f32, it) for it in ((3, 3, self.directions * self.output), h.shape, c.shape)
        )
        tensors = (
            self.x,
            Tensor(x),
            self.y,
            y,
            *Tensor(h),
            hy,
            *Tensor(c),
            cy,
            self.bytes,
            Tensor(weights),
        )
        dnn.RNNForward(handle, self.descriptor, mode, None, *tensors, *self.spaces)
        return y, hy, cy

    def backward(self, x, h, c, weights, dy, dhy, dcy):
        """The weights' gradient is added to the weights."""
        dx, dh, dc, sums = (
            unset(f32, x.shape),
            unset(f32, h.shape),
            unset(f32, c.shape),
            Tensor(weights),
        )
        states = (*Tensor(h), Tensor(dhy), dh, *Tensor(c), Tensor(dcy), dc)
        data = (self.y, None, Tensor(dy), self.x, dx, *states, self.bytes, Tensor(weights))
        dnn.RNNBackwardData_v8(handle, self.descriptor, None, *data, *self.spaces)
        operands = (self.x, Tensor(x), *Tensor(h), self.y, None, self.bytes, sums)
        dnn.RNNBackwardWeights_v8(
            handle, self.descriptor, "WGRAD_MODE_ADD", None, *operands, *self.spaces
        )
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
