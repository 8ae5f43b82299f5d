"""Clients that bring a stripped runtime or a compiler of their own, against NumPy."""

from typing import Any

import numpy as np
from checks import check, close, main

POINTS = np.random.default_rng(1).standard_normal((1000, 3)).astype(np.float32)
LENGTHS = np.linalg.norm(POINTS, axis=1)


@check
def warp() -> None:
    """Its runtime is stripped, and its NVRTC static."""
    import warp as wp

    vectors: Any = wp.array(dtype=wp.vec3)
    numbers: Any = wp.array(dtype=float)

    def measure(points: vectors, lengths: numbers, total: numbers) -> None:
        index = wp.tid()
        lengths[index] = wp.length(points[index])
        wp.atomic_add(total, 0, lengths[index])

    with wp.ScopedDevice("cuda:0"):
        points = wp.array(POINTS, dtype=wp.vec3, requires_grad=True)
        lengths, total = (wp.zeros(size, requires_grad=True) for size in (len(POINTS), 1))
        with wp.Tape() as tape:
            wp.launch(wp.kernel(measure), len(POINTS), [points], [lengths, total])
        tape.backward(total)
        close(total.numpy()[0], LENGTHS.sum())
        close(points.grad.numpy(), POINTS / LENGTHS[:, None])

        # These kernels are in its library.
        sums = wp.zeros(len(POINTS))
        wp.utils.array_scan(lengths, sums)
        close(sums.numpy(), LENGTHS.cumsum())


@check
def cupy() -> None:
    """It reaches CUDA through cuda-bindings, whose runtime is stripped."""
    import cupy as cp

    points = cp.asarray(POINTS)
    close(cp.sort(cp.sqrt((points**2).sum(1))).get(), np.sort(LENGTHS))
    close((points.T @ points).get(), POINTS.T @ POINTS)
    close(cp.fft.fft(points, axis=0).get(), np.fft.fft(POINTS, axis=0))


@check
def taichi() -> None:
    """It makes PTX with its own LLVM, and carves its fields out of one large allocation."""
    import taichi as ti

    ti.init(arch=ti.cuda, enable_fallback=False, offline_cache=False)
    points = ti.Vector.field(3, ti.f32, len(POINTS))
    points.from_numpy(POINTS)

    def total_length() -> float:
        total = 0.0
        for index in points:
            total += points[index].norm()
        return total

    close(ti.kernel(total_length)(), LENGTHS.sum())


@check
def pycuda() -> None:
    """It runs `nvcc --cubin`, and launches by the driver's old calls."""
    import pycuda.autoprimaryctx
    import pycuda.compiler
    import pycuda.driver

    module = pycuda.compiler.SourceModule("""__global__ void measure(float3* points, float* out) {
      const float3 point = points[threadIdx.x];
      out[threadIdx.x] = norm3df(point.x, point.y, point.z);
    }""")
    lengths = np.zeros_like(LENGTHS)
    arguments = pycuda.driver.In(POINTS), pycuda.driver.Out(lengths)
    module.get_function("measure")(*arguments, block=(len(POINTS), 1, 1))
    close(lengths, LENGTHS)


if __name__ == "__main__":
    main("wheels")
