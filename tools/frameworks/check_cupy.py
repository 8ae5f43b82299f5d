"""CuPy and Numba, against NumPy and SciPy."""

from collections.abc import Callable
from typing import Any

import cupy as cp
import cupyx.scipy.ndimage
import cupyx.scipy.sparse
import cupyx.scipy.sparse.linalg
import numpy as np
import scipy.ndimage
import scipy.sparse
from checks import check, close, expect, main
from numba import cuda, float32

generator = np.random.default_rng(1)


def agree(function: Callable[..., tuple[Any, ...]], *arrays: Any) -> None:
    """The function takes the module first."""
    ours = function(cp, *map(cp.asarray, arrays))
    for actual, expected in zip(ours, function(np, *arrays), strict=True):
        close(cp.asnumpy(actual) * 1.0, expected * 1.0)


@check
def arrays() -> None:
    for kind in (np.float32, np.float64):
        x = generator.standard_normal((300, 200)).astype(kind)
        agree(lambda xp, x: (xp.sin(x) * 2 + x[0], x.sum(0), x.std(), x.argmax(1), x.T.copy()), x)
        agree(lambda xp, x: (xp.sort(x), xp.argsort(x[0]), xp.cumsum(x), x[x > 1], x @ x.T), x)
        agree(lambda xp, x: (xp.unique(x.round()), xp.histogram(x)[0], xp.median(x, 0)), x)
        agree(lambda xp, x: (xp.einsum("ij,ik->jk", x, x), xp.concatenate([x, x[::-2]])), x)
        blurred = cupyx.scipy.ndimage.gaussian_filter(cp.asarray(x), 2)
        close(blurred.get(), scipy.ndimage.gaussian_filter(x, 2))


@check
def raw_kernel() -> None:
    source = """extern "C" __global__ void sums(const float* x, float* out) {
      float sum = x[blockIdx.x * 32 + threadIdx.x];
      for (int step = 16; step > 0; step /= 2) sum += __shfl_down_sync(~0u, sum, step);
      if (threadIdx.x == 0) out[blockIdx.x] = sum;
    }"""
    x, sums = generator.random((100, 32), np.float32), cp.zeros(100, np.float32)
    cp.RawKernel(source, "sums")((100,), (32,), (cp.asarray(x), sums))
    close(sums.get(), x.sum(1))


@check
def linear_algebra() -> None:
    def decompose(xp: Any, a: Any) -> tuple[Any, ...]:
        la, positive = xp.linalg, a @ a.swapaxes(-1, -2).conj() + xp.eye(a.shape[-1])
        (u, singular, vh), (q, r) = la.svd(a), la.qr(a)
        spectra = singular, u * singular[..., None, :] @ vh, la.eigh(positive)[0], q @ r
        return *spectra, la.cholesky(positive), la.solve(positive, a), la.inv(a), la.slogdet(a)[1]

    for shape in ((40, 40), (6, 9, 9)):
        agree(decompose, generator.standard_normal(shape))
        agree(decompose, generator.standard_normal(shape) + 1j * generator.standard_normal(shape))
    tall = generator.standard_normal((30, 8))
    agree(lambda xp, a: (xp.linalg.lstsq(a, a[:, 0] ** 2)[0], xp.linalg.pinv(a)), tall)


@check
def fft() -> None:
    for shape in ((5, 128), (7, 30, 11)):
        x = generator.standard_normal(shape)
        agree(lambda xp, x: (xp.fft.fft(x), xp.fft.fftn(x), xp.fft.irfft(xp.fft.rfft(x))), x)


@check
def sparse() -> None:
    host = scipy.sparse.random(80, 80, 0.1, "csr", rng=generator) + 5 * scipy.sparse.eye(80)
    a, x = cupyx.scipy.sparse.csr_matrix(host), generator.random((80, 3))
    close((a @ cp.asarray(x[:, 0])).get(), host @ x[:, 0])
    close((a.T @ cp.asarray(x)).get(), host.T @ x)
    close((a @ a + a.tocoo().tocsc()).toarray().get(), (host @ host + host).toarray())
    solution = cupyx.scipy.sparse.linalg.cg(a @ a.T, cp.asarray(x[:, 0]), rtol=1e-9)[0]
    close(host @ (host.T @ solution.get()), x[:, 0])


@check
def random() -> str:
    size, errors = 200000, []
    for source in (cp.random.RandomState(1), cp.random.default_rng(1)):
        draws = source.standard_normal(size), source.poisson(4, size), source.gamma(3, 1, size)
        for values, mean, variance in zip(draws, (0, 4, 3), (1, 4, 3), strict=True):
            errors += [float(values.mean()) - mean, float(values.var()) / variance - 1]
    worst = max(map(abs, errors))
    return expect(worst < 0.025, f"means and variances within {worst:.4f}")


@check
def numba_shared_memory() -> None:
    def multiply(a: Any, b: Any, c: Any) -> None:
        left, right = cuda.shared.array((16, 16), float32), cuda.shared.array((16, 16), float32)
        column, row = cuda.grid(2)
        x, y, total = cuda.threadIdx.x, cuda.threadIdx.y, float32(0)
        for start in range(0, a.shape[1], 16):
            left[y, x], right[y, x] = a[row, start + x], b[start + y, column]
            cuda.syncthreads()
            for inner in range(16):
                total += left[y, inner] * right[inner, x]
            cuda.syncthreads()
        c[row, column] = total

    a, b = generator.random((2, 64, 64), np.float32)
    c = cuda.device_array((64, 64), np.float32)
    cuda.jit(multiply)[(4, 4), (16, 16)](cuda.to_device(a), cuda.to_device(b), c)
    close(c.copy_to_host(), a @ b)


if __name__ == "__main__":
    main("cupy")
