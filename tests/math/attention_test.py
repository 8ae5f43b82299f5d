"""Attention, in graphs of the shape that cudnn-frontend gives them."""

import resource
import unittest
from dataclasses import dataclass
from functools import partial

import numpy as np
from graphs import Graph, run_plan
from harness import ON_GPU, Device, MathTest, cuda, random, wide
from tensors import dnn

f16, f32 = np.float16, np.float32
SCALE, KEPT = 0.7, 0.75
HIGH_WATER = "cudaMemPoolAttrUsedMemHigh"


@dataclass
class Case:
    queries: int = 150
    keys: int = 141
    heads: int = 4
    groups: int = 4
    batch: int = 2
    width: int = 8
    causal: bool = False
    bias: tuple = ()  # its batch and its heads
    dropout: bool = False
    lengths: tuple = ()  # of the queries and of the keys, for each member
    ragged: bool = False
    stores_heads: bool = False  # the gradients of each head's keys and values, before their sums


class Attention:
    """Holds its tensors as [batch, token, head, element]. If they are ragged, a member has only its
    own tokens. K, V and their gradients are interleaved in pairs."""

    def __init__(self, case):
        self.case = case
        full = ([case.queries] * case.batch, [case.keys] * case.batch)
        self.lengths = np.int32(case.lengths or full)
        self.stored = self.lengths if case.ragged else np.int32(full)
        by_queries = (self.stored[0].sum(), case.heads, case.width)
        by_keys = (self.stored[1].sum(), 2, case.groups, case.width)
        inputs = {"q": by_queries, "do": by_queries, "kv": by_keys}
        outputs = {"o": by_queries, "dq": by_queries, "dkv": by_keys}
        self.arrays = {name: 2 * random(f16, *shape) for name, shape in inputs.items()}
        self.arrays |= {name: np.full(shape, np.nan, f32) for name, shape in outputs.items()}
        self.arrays["stats"] = np.full((*by_queries[:2], 1), np.nan, f32)
        # A guard follows each, as the last member's whole size would reach past its end.
        self.memory = {name: Device(it.ravel(), 5000) for name, it in self.arrays.items()}
        self.square = (case.batch, case.heads, case.queries, case.keys)
        if case.bias:
            self.bias = random(f32, *case.bias, case.queries, case.keys)
            self.bias[..., 1, :] = -np.inf
        self.kept = self.d_bias = None

    def tensor(self, graph, name, half=0):
        array, side = self.arrays[name], int("kv" in name)
        heads, width = array.shape[-2:]
        step, tokens = array[0].size, self.square[2 + side]
        address = int(self.memory[name]) + half * heads * width * array.itemsize
        more, strides = {}, [tokens * step, width, step, 1]
        if self.case.ragged:
            offsets = np.int32([0, *self.stored[side].cumsum() * step]).reshape(-1, 1, 1, 1)
            more, strides[0] = {"RAGGED_OFFSET_DESC": graph.given(offsets).node}, 2**31 - 1
        shape = (self.case.batch, heads, tokens, width)
        return graph.tensor(shape, array.dtype.type, strides, address, **more)

    def of_each_head(self, graph, sums):
        """It has the offsets of its sums, which count for as many heads as a group has."""
        (batch, groups, tokens, width), heads = sums.shape, self.case.heads
        step = sums.strides[2] * heads // groups
        memory = Device(np.zeros(self.stored[1].sum() * step, f32))
        shape, strides = (batch, heads, tokens, width), (tokens * step, width, step, 1)
        return graph.tensor(shape, f32, strides, memory, RAGGED_OFFSET_DESC=sums.offsets)

    def start(self):
        graph = Graph()
        lengths = [graph.given(it.reshape(-1, 1, 1, 1)) for it in self.lengths]
        inputs = [self.tensor(graph, *it) for it in (("q",), ("kv", 0), ("kv", 1))]
        return graph, *inputs, *(lengths if self.case.lengths else (None, None))

    def scores(self, graph, q, k, m, n):
        s = graph.apply("MUL", graph.multiply(q, graph.transpose(k), m, n), graph.scalar(SCALE))
        if self.case.bias:
            s = graph.apply("ADD", s, graph.given(self.bias))
        if m:
            rows, columns = (
                graph.apply("CMP_LT", graph.index(s, axis), length, dtype=np.bool_)
                for axis, length in ((2, m), (3, n))
            )
            inside = graph.apply("LOGICAL_AND", rows, columns, dtype=np.bool_)
            s = graph.apply("BINARY_SELECT", s, graph.scalar(-np.inf), inside)
        return s

    def masked(self, graph, s):
        if not self.case.causal:
            return s
        earlier = graph.apply("CMP_GE", graph.index(s, 2), graph.index(s, 3), dtype=np.bool_)
        return graph.apply("BINARY_SELECT", s, graph.scalar(-np.inf), earlier)

    def draws(self, graph, out):
        state = (graph.given(np.int64([[[[it]]]])) for it in (5, 8))
        return graph.draw(KEPT, *state, out)

    def dropped(self, graph, x, kept):
        return graph.apply("MUL", graph.apply("MUL", x, kept), graph.scalar(1 / KEPT))

    def forward(self):
        graph, q, k, v, m, n = self.start()
        s = self.masked(graph, self.scores(graph, q, k, m, n))
        greatest = graph.reduce("MAX", s)
        weights = graph.apply("EXP", graph.apply("SUB", s, greatest))
        sums = graph.reduce("ADD", weights)
        graph.apply("ADD", greatest, graph.apply("LOG", sums), out=self.tensor(graph, "stats"))
        p = graph.apply("DIV", weights, sums)
        if self.case.dropout:
            self.kept = self.draws(graph, graph.output(self.square))
            p = self.dropped(graph, p, self.kept)
        graph.multiply(p, v, m, k=n, out=self.tensor(graph, "o"))
        return graph

    def forward_as_one_operation(self):
        graph, q, k, v, m, n = self.start()
        o, stats = self.tensor(graph, "o"), self.tensor(graph, "stats")
        inputs = {"QDESC": q, "KDESC": k, "VDESC": v, "SEQ_LEN_QDESC": m, "SEQ_LEN_KVDESC": n}
        graph.add("SDPA_FWD", ODESC=o, STATSDESC=stats, SCALEDESC=graph.scalar(SCALE), **inputs)
        return graph

    def backward(self):
        graph, q, k, v, m, n = self.start()
        o, do, stats = (self.tensor(graph, name) for name in ("o", "do", "stats"))
        dots = graph.reduce("ADD", graph.apply("MUL", do, o), graph.output(stats.shape))
        s = graph.apply("SUB", self.scores(graph, q, k, m, n), stats)
        p = graph.apply("EXP", self.masked(graph, s))
        used, dp = p, graph.multiply(do, graph.transpose(v), m, n)
        if self.case.dropout:
            kept = self.draws(graph, graph.tensor(self.square))
            used, dp = self.dropped(graph, p, kept), self.dropped(graph, dp, kept)
        ds = graph.apply("MUL", graph.apply("SUB", dp, dots), p)
        if self.case.bias:
            self.d_bias = graph.reduce("ADD", ds, graph.output(self.bias.shape))
        ds = graph.apply("MUL", ds, graph.scalar(SCALE))
        for half, (a, b) in enumerate(((ds, q), (used, do))):
            out, grouped = self.tensor(graph, "dkv", half), self.case.groups < self.case.heads
            each = self.of_each_head(graph, out) if self.case.stores_heads else None
            product = graph.multiply(graph.transpose(a), b, n, k=m, out=each if grouped else out)
            if grouped:
                graph.reduce("ADD", product, out)
        whole = graph.multiply(ds, k, m, k=n, out=graph.output(q.shape))
        graph.apply("IDENTITY", whole, out=self.tensor(graph, "dq"))
        return graph

    def got(self, name):
        return self.memory[name].get().reshape(self.arrays[name].shape)

    def expected(self):
        """By the definition, for one head at a time. What is padded or masked gives zeros."""
        case = self.case
        found = {name: np.zeros(self.arrays[name].shape) for name in ("o", "dq", "dkv")}
        found["d_bias"] = np.zeros(self.bias.shape if case.bias else ())
        kept = self.kept.get() / KEPT if case.dropout else np.ones(self.square)
        starts = self.stored.cumsum(1) - self.stored
        for member, head in np.ndindex(case.batch, case.heads):
            (m, n), (top, left) = self.lengths[:, member], starts[:, member]
            rows = np.s_[top : top + m, head]
            columns = np.s_[left : left + n, :, head * case.groups // case.heads]
            q, do = wide(self.arrays["q"][rows]), wide(self.arrays["do"][rows])
            k, v = wide(self.arrays["kv"][columns]).swapaxes(0, 1)
            place = np.s_[member % case.bias[0], head % case.bias[1], :m, :n] if case.bias else ()
            weights = np.exp(SCALE * q @ k.T + (self.bias[place] if case.bias else 0))
            weights = np.tril(weights) if case.causal else weights
            p = weights / np.maximum(weights.sum(1, keepdims=True), 1e-300)
            factors = kept[member, head, :m, :n]
            dp = do @ v.T * factors
            ds = p * (dp - (dp * p).sum(1, keepdims=True))
            found["o"][rows], found["dq"][rows] = p * factors @ v, SCALE * ds @ k
            found["dkv"][columns] += np.stack([SCALE * ds.T @ q, (p * factors).T @ do], 1)
            if case.bias:
                found["d_bias"][place] += ds
        return found


LENGTHS = ([150, 0, 129, 3], [70, 5, 141, 0])


class Attentions(MathTest):
    def check(self, case, forward=Attention.forward):
        attention = Attention(case)
        forward(attention).run()
        attention.backward().run()
        expected = attention.expected()
        for name in ("o", "dq", "dkv"):
            self.close(attention.got(name), expected[name], 50)
        if case.bias:
            self.close(attention.d_bias.get(), expected["d_bias"], 50)

    def test_plain_and_causal(self):
        self.check(Case())
        self.check(Case(causal=True, keys=150))

    def test_one_query(self):
        self.check(Case(queries=1))
        self.check(Case(queries=1, lengths=([1, 1], [141, 9]), ragged=True, groups=2))

    def test_grouped_heads(self):
        self.check(Case(groups=2, causal=True))
        self.check(Case(groups=1))

    def test_a_bias_that_masks_a_whole_row(self):
        for bias in ((1, 1), (2, 1), (1, 4), (2, 4)):
            self.check(Case(bias=bias, causal=bias[0] == 2))

    def test_dropout_is_the_same_both_ways(self):
        self.check(Case(dropout=True))

    def test_padded_and_ragged_sequences(self):
        for ragged in (False, True):
            self.check(Case(batch=4, lengths=LENGTHS, ragged=ragged))
            self.check(Case(batch=4, lengths=LENGTHS, ragged=ragged, groups=2, causal=True))

    def test_ragged_gradients_of_each_head_take_the_offsets_of_their_sums(self):
        self.check(Case(batch=4, lengths=LENGTHS, ragged=True, groups=2, stores_heads=True))

    def test_the_forward_pass_as_one_operation(self):
        for case in (Case(groups=2), *(Case(batch=4, lengths=LENGTHS, ragged=it) for it in (0, 1))):
            self.check(case, Attention.forward_as_one_operation)

    def test_bands_of_rows_and_runs_of_heads(self):
        """A GPU takes up to 2^18 of these scores at once."""
        lengths = ([600, 449], [530, 600])
        self.check(Case(600, 600, 2, 1, causal=True, lengths=lengths, ragged=True))
        self.check(Case(220, 230, 6, 2, 1, dropout=True))

    def test_a_captured_graph_reads_the_lengths_when_it_is_launched(self):
        attention, on = Attention(Case(batch=4, lengths=LENGTHS)), dnn.output("Create")
        dnn.SetStream(on, stream := self.new_stream())
        graph = attention.forward()
        launch = self.captured(stream, partial(run_plan, graph.plan(), graph.addresses, on))
        attention.lengths[0] = 7, 150, 0, 65
        lengths = attention.lengths[0]
        cuda.Memcpy(graph.addresses[1], lengths, lengths.nbytes, "cudaMemcpyHostToDevice")
        launch()
        self.close(attention.got("o"), attention.expected()["o"], 50)

    def test_no_matrix_of_scores_is_ever_whole(self):
        def peak_bytes():
            if ON_GPU:
                return cuda.output("MemPoolGetAttribute", pool, HIGH_WATER)
            return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss << 10

        # A pool is measured exactly, so that fewer tokens show it.
        pool, tokens = cuda.output("DeviceGetDefaultMemPool", 0, at=0), 2000 if ON_GPU else 6000
        cuda.MemPoolSetAttribute(pool, HIGH_WATER, np.int64(0))
        attention = Attention(Case(tokens, tokens, 1, 1, 1, causal=True))
        before = peak_bytes()
        attention.forward().run()
        attention.backward().run()
        self.assertTrue(np.isfinite(attention.got("dkv")).all())
        self.assertLess(peak_bytes() - before, tokens * tokens * 4 / 2)


if __name__ == "__main__":
    unittest.main()
