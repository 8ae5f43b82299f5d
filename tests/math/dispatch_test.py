"""Where a call runs, as the nodes of its captured graph show, and why, as the debug log says."""

import contextlib
import os
import re
import tempfile
import unittest

os.environ["ANYWARP_LOG"] = "debug"  # the libraries read it once, and the imports load them

import numpy as np
from attention_test import Attention, Case
from convolution_test import PLANE, Filter
from graphs import run_plan
from harness import ON_GPU, Device, Library, MathTest, blank, cuda, padded
from matmul_test import Stored, describe, matmul
from random_test import rand
from recurrent_test import Network
from sparse_test import BUFFER, Dense, Sparse, general, sparse, spmv
from spectral_test import LOWER, VECTORS, solver
from tensors import WORK, Tensor, described, dnn

blas = Library("cublas", "cublasXt.h")
stream = cuda.output("StreamCreate")
ONE = np.float32(1)


def handle_of(library, prefix=""):
    handle = library.output(f"{prefix}Create")
    library[f"{prefix}SetStream"](handle, stream)
    return handle


def ones(*shape):
    return np.ones(shape, np.float32)


@contextlib.contextmanager
def logged_fallbacks():
    """Gives a list, which gets the place and the reason of each."""
    found, standard_error = [], os.dup(2)
    with tempfile.TemporaryFile("w+") as log:
        os.dup2(log.fileno(), 2)
        try:
            yield found
        finally:
            os.dup2(standard_error, 2)
            os.close(standard_error)
        log.seek(0)
        found += re.findall(r"runs (on the host|as kernels), because (.*)", log.read())


def node_types(call, *arguments):
    cuda.StreamBeginCapture(stream, "cudaStreamCaptureModeGlobal")
    try:
        call(*arguments)
    finally:
        graph = cuda.output("StreamEndCapture", stream)
    nodes = np.zeros(cuda.output("GraphGetNodes", graph, None), np.int64)
    cuda.GraphGetNodes(graph, nodes, np.int64([len(nodes)]))
    return {cuda.output("GraphNodeGetType", int(node), dtype=np.int32) for node in nodes}


class Dispatch(MathTest):
    def runs(self, places, fallbacks, *call):
        with logged_fallbacks() as logged:
            types = node_types(*call)
        found = {it for it in ("Kernel", "Host") if cuda.value(f"cudaGraphNodeType{it}") in types}
        self.assertEqual((found, logged), (places, fallbacks))

    def takes_kernels(self, *call):
        self.runs({"Kernel" if ON_GPU else "Host"}, [], *call)

    def falls_back(self, reason, *call):
        self.runs({"Host"}, [("on the host", reason)] if ON_GPU else [], *call)

    def test_blas(self):
        on, x, y = handle_of(blas), padded(ones(4)), padded(ones(4))
        a, c = ((it, it.ld) for it in (padded(ones(4, 4)), padded(ones(4, 4))))
        self.takes_kernels(blas.Saxpy, on, 4, ONE, x, 1, y, 1)
        self.takes_kernels(blas.Sgemv, on, "OP_N", 4, 4, ONE, *a, x, 1, ONE, y, 1)
        self.takes_kernels(blas.Sgemm, on, "OP_N", "OP_N", 4, 4, 4, ONE, *a, *a, ONE, *c)
        reason = "with a step of zero, each result depends on the last"
        self.falls_back(reason, blas.Saxpy, on, 4, ONE, x, 1, y, 0)

    def test_products_of_8_bit_floats(self):
        a, d = Stored(np.zeros((4, 4), np.uint8), kind="R_8F_E4M3"), Stored(ones(4, 4))
        self.takes_kernels(matmul, describe(), a, a, d, ONE, ONE, d, stream)

    def test_level_3(self):
        on = handle_of(blas)
        a, c = ((it, it.ld) for it in (padded(ones(4, 4)), padded(ones(4, 4))))
        self.takes_kernels(blas.Ssyrk, on, LOWER, "OP_N", 4, 4, ONE, *a, ONE, *c)
        triangle = ("SIDE_LEFT", LOWER, "OP_N", "DIAG_UNIT")
        self.takes_kernels(blas.Strsm, on, *triangle, 4, 4, ONE, *a, *c)

    def test_factorizations(self):
        on, info, pivots = handle_of(solver, "Dn"), blank(np.int32, 1), blank(np.int32, 4)
        a = padded(ones(4, 4))
        self.takes_kernels(solver.DnSpotrf, on, LOWER, 4, a, a.ld, *WORK, info)
        self.takes_kernels(solver.DnSgetrf, on, 4, 4, a, a.ld, None, pivots, info)
        self.takes_kernels(solver.DnSgeqrf, on, 4, 4, a, a.ld, padded(ones(4)), *WORK, info)
        ldl = (solver.DnSsytrf, on, LOWER, 4, a, a.ld, pivots, *WORK, info)
        self.falls_back("it has no kernels", *ldl)

    def test_operands_in_the_hosts_memory(self):
        on, a, c = blas.output("XtCreate"), ones(4, 4), ones(4, 4)
        with logged_fallbacks() as logged:
            blas.XtSgemm(on, "OP_N", "OP_N", 4, 4, 4, ONE, a, 4, a, 4, ONE, c, 4)
        self.equal(c, 5)
        reason = "its operands may be in the host's memory"
        self.assertEqual(logged, [("on the host", reason)] if ON_GPU else [])

    def test_batches_of_eigenvalues(self):
        on = handle_of(solver, "Dn")

        def eigh(count, n):
            a = padded(ones(count, n, n))
            results = (blank(np.float32, count * n), *WORK, blank(np.int32, count))
            return (solver.DnSsyevjBatched, on, VECTORS, LOWER, n, a, a.ld, *results, None, count)

        for count, n in ((32, 32), (31, 32), (2, 128), (1, 129)):
            self.takes_kernels(*eigh(count, n))

    def test_generalized_eigenvalues(self):
        on, info, found = handle_of(solver, "Dn"), blank(np.int32, 1), np.int32([0])
        a, b = ((it, it.ld) for it in (padded(ones(4, 4)), padded(ones(4, 4))))
        results = (0, 0, 2, 3, found, blank(np.float32, 4), *WORK, info)
        start = (solver.DnSsygvdx, on, 1, VECTORS, "EIG_RANGE_I", LOWER)
        self.takes_kernels(*start, 4, *a, *b, *results)

    def test_sparse_products(self):
        on, x, y = handle_of(sparse), Dense(ones(4)), Dense(ones(4))
        self.takes_kernels(spmv, 0, ONE, Sparse(ones(4, 4)), x, ONE, y, on)
        reason = "its format is not CSR, CSC or COO"
        self.falls_back(reason, spmv, 0, ONE, Sparse(ones(4, 4), "Bsr"), x, ONE, y, on)

    def test_sparse_conversions(self):
        on, a, dense = handle_of(sparse), Sparse(ones(4, 4)), Dense(ones(4, 4))
        rows, order, other = blank(np.int32, 16), blank(np.int32, 16), Sparse(ones(4, 4))
        vector = (4, 1, a.indices, a.values, "INDEX_32I", 0, "R_32F")
        x, y = sparse.output("CreateSpVec", *vector, at=0), Dense(ones(4))
        for name, *arguments in (
            ("CreateIdentityPermutation", 16, order),
            ("Xcsr2coo", a.starts, 16, 4, rows, 0),
            ("Xcoo2csr", rows, 16, 4, a.starts, 0),
            ("XcoosortByRow", 4, 4, 16, rows, a.indices, order, BUFFER),
            ("Xcsrsort", 4, 4, 16, general, a.starts, a.indices, order, BUFFER),
            ("Csr2cscEx2", 4, 4, 16, *a.legacy, *other.legacy, "R_32F", 1, 0, 1, BUFFER),
            ("SparseToDense", a, dense, 0, BUFFER),
            ("DenseToSparse_convert", dense, a, 0, BUFFER),
            ("Gather", y, x),
            ("Scatter", x, y),
        ):
            with self.subTest(name):
                self.takes_kernels(sparse[name], on, *arguments)
        blocks = (sparse.SparseToDense, on, Sparse(ones(4, 4), "Bsr"), dense, 0, BUFFER)
        self.falls_back("its format is not CSR, CSC or COO", *blocks)

    def test_random_numbers(self):
        for kind in ("PSEUDO_XORWOW", "PSEUDO_MT19937", "QUASI_SOBOL64"):
            on = rand.output("CreateGenerator", f"RNG_{kind}", at=0)
            rand.SetStream(on, stream)
            self.takes_kernels(rand.GenerateNormal, on, blank(np.float32, 4), 4, 0, 1)
            self.takes_kernels(rand.GeneratePoisson, on, blank(np.int32, 4), 4, 3)

    def test_operation_graphs(self):
        on, attention = handle_of(dnn), Attention(Case(5, 5, 2, 1, dropout=True))
        for graph in (attention.forward(), attention.backward()):
            self.takes_kernels(run_plan, graph.plan(), graph.addresses, on)

    def test_recurrent_networks(self):
        on, state = handle_of(dnn), Device(np.zeros(16, np.int8))
        dropout = described("Dropout", on, 0.5, None, 0, 0)
        self.takes_kernels(dnn.SetDropoutDescriptor, dropout, on, 0.5, state, 16, 7)
        network = Network("LSTM", "RNN_DOUBLE_BIAS", 2, 2, dropout, on=on)
        network.call = self.takes_kernels
        operands = network.operands()
        results = network.forward(*operands)
        network.backward(*operands, *(ones(*it.shape) for it in results))

    def test_convolutions(self):
        on = handle_of(dnn)

        def forward(t):
            x, w, y = (np.ones(shape, t) for shape in (PLANE.x, PLANE.w, PLANE.y))
            operands = (*Tensor(x), *Filter(w), PLANE.descriptor(t), 0, *WORK, t(0), *Tensor(y))
            return (dnn.ConvolutionForward, on, t(1), *operands)

        self.takes_kernels(*forward(np.float32))
        if ON_GPU:
            self.takes_kernels(*forward(np.float64))
        else:  # kernels unfold the images, and the host multiplies them
            fallback = ("as kernels", "oneDNN has no doubles")
            self.runs({"Kernel", "Host"}, [fallback], *forward(np.float64))


if __name__ == "__main__":
    unittest.main()
