"""JAX on its GPU back end, against its own CPU back end."""

import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from checks import check, close, expect, is_software_gpu, main, race
from jax import lax

generator = np.random.default_rng(1)


def normal(*shape: int) -> Any:
    return generator.standard_normal(shape, np.float32)


def on(platform: str, function: Callable[..., Any], *arguments: Any) -> Any:
    with jax.default_device(jax.devices(platform)[0]):
        results = jax.jit(function)(*arguments)
    assert all(leaf.device.platform == platform for leaf in jax.tree.leaves(results))
    return jax.device_get(results)


def agree(function: Callable[..., Any], *arguments: Any, tolerance: float = 1e-4) -> None:
    ours, theirs = (jax.tree.leaves(on(side, function, *arguments)) for side in ("gpu", "cpu"))
    for actual, expected in zip(ours, theirs, strict=True):
        close(actual, expected, tolerance)


@check
def device() -> str:
    return expect(jax.default_backend() == "gpu", str(jax.devices()))


@check
def transformations() -> None:
    def loss(weights: Any, x: Any) -> Any:
        return jax.nn.logsumexp(jnp.tanh(x @ weights[0]) @ weights[1], -1).mean()

    def step(state: Any, x: Any) -> tuple[Any, Any]:
        return jnp.sin(state + x), state.sum()

    weights, x = (normal(20, 33), normal(33, 7)), normal(50, 20)
    agree(loss, weights, x)
    agree(jax.grad(loss), weights, x)
    agree(jax.vmap(jax.grad(loss), (None, 0)), weights, x)
    agree(lambda x: lax.scan(step, x[0], x), x)
    agree(lambda x: lax.while_loop(lambda v: v.max() < 99, lambda v: 2 * v, abs(x)), x)
    agree(lambda x: lax.cond(x.sum() > 0, jnp.exp, jnp.cos, x), x)


@check
def arrays() -> None:
    x, places = normal(300, 200), generator.integers(0, 300, 1000)
    agree(lambda x: (x.T + 1, x.sum(0), x.max(1), x.var(), x.argmax(1), jnp.cumsum(x, 1)), x)
    agree(lambda x: (jnp.sort(x), jnp.argsort(x[0]), jnp.sort(x.ravel()), lax.top_k(x, 5)), x)
    agree(lambda x: (x[places], x.at[places].add(1), jax.nn.softmax(x)), x)
    agree(
        lambda x: (x.astype(jnp.bfloat16) @ x.T.astype(jnp.bfloat16)).astype(float),
        x,
        tolerance=1e-2,
    )


@check
def random() -> None:
    def draw(seed: Any) -> Any:
        key = jax.random.key(seed)
        samplers = (jax.random.uniform, jax.random.normal, jax.random.exponential)
        return [sampler(key, (1000,)) for sampler in samplers], jax.random.permutation(key, 100)

    agree(draw, 7)


@check
def fft() -> None:
    for x in (normal(4, 64), normal(3, 45, 14)):
        agree(lambda x: (jnp.fft.fft(x), jnp.fft.rfftn(x), jnp.fft.irfft2(jnp.fft.rfft2(x))), x)


@check
def convolution() -> None:
    def layer(x: Any, w: Any, bias: Any) -> Any:
        plain = lax.conv(x, w, (1, 1), "SAME") + bias
        grouped = lax.conv_general_dilated(
            x, w[:, :3], (2, 1), ((0, 1), (2, 2)), rhs_dilation=(1, 2), feature_group_count=2
        )
        transposed = lax.conv_transpose(x, w, (2, 2), "VALID", None, ("NCHW", "OIHW", "NCHW"))
        return jax.nn.relu(plain), jax.nn.elu(plain), grouped, transposed

    def energy(*arguments: Any) -> Any:
        return sum((result**2).sum() for result in layer(*arguments))

    arguments = normal(2, 6, 12, 11), normal(8, 6, 3, 3), normal(8, 1, 1)
    agree(layer, *arguments)
    agree(jax.grad(energy, (0, 1, 2)), *arguments)
    agree(lambda a, b: jnp.convolve(a, b), normal(100), normal(9))


@check
def linear_algebra() -> None:
    def decompose(a: Any) -> Any:
        """Vectors have no fixed sign, so they are compared through products."""
        positive = a @ a.mT + jnp.eye(a.shape[-1])
        u, singular, vh = jnp.linalg.svd(a)
        values, vectors = jnp.linalg.eigh(positive)
        q, r = jnp.linalg.qr(a)
        products = u * singular[..., None, :] @ vh, vectors * values[..., None, :] @ vectors.mT
        factors = jnp.linalg.cholesky(positive), jnp.linalg.solve(positive, a)
        return singular, values, products, q @ r, abs(r), factors

    for shape in ((50, 50), (9, 12, 12), (3, 40, 40)):
        agree(decompose, normal(*shape))


@check
def hamiltonian_monte_carlo() -> str:
    """Linear regression with a normal prior, whose posterior is known exactly."""
    design = normal(40, 3)
    observed = design @ np.float32([1, -2, 0.5]) + normal(40)
    covariance = np.linalg.inv(design.T @ design + np.eye(3))
    mean, deviation = covariance @ design.T @ observed, np.sqrt(np.diag(covariance))

    def potential(position: Any) -> Any:
        return (((design @ position - observed) ** 2).sum() + position @ position) / 2

    def leap(_: int, state: Any) -> Any:
        position, momentum = state
        momentum -= 0.015 * jax.grad(potential)(position)
        position += 0.03 * momentum
        return position, momentum - 0.015 * jax.grad(potential)(position)

    def move(position: Any, key: Any) -> tuple[Any, Any]:
        first, second = jax.random.split(key)
        momentum = jax.random.normal(first, (3,))
        there, last = lax.fori_loop(0, 8, leap, (position, momentum))
        gain = potential(position) - potential(there) + (momentum @ momentum - last @ last) / 2
        position = jnp.where(jnp.log(jax.random.uniform(second)) < gain, there, position)
        return position, position

    def sample() -> Any:
        keys = jax.random.split(jax.random.key(0), (32, 400))
        return jax.vmap(lambda own: lax.scan(move, jnp.zeros(3), own)[1][100:])(keys)

    samples = on("gpu", sample).reshape(-1, 3)
    shift = abs((samples.mean(0) - mean) / deviation).max()
    spread = abs(samples.std(0) / deviation - 1).max()
    figures = f"means within {shift:.3f} deviations, and deviations within {spread:.1%}"
    return expect(shift < 0.05 and spread < 0.05, figures)


@check
def sum_across_devices() -> None:
    script = Path(__file__).with_name("jax_devices.py")
    variables = {"ANYWARP_DEVICES": "2", "NCCL_SOCKET_IFNAME": "=lo"}
    subprocess.run([sys.executable, script], env=os.environ | variables, check=True, timeout=300)


@check
def speed_of_eigh() -> str:
    a = normal(10000, 16, 16)
    here, there = (jax.device_put(a + a.mT, jax.devices(side)[0]) for side in ("gpu", "cpu"))
    close(jnp.linalg.eigh(here)[0], jnp.linalg.eigh(there)[0])
    if is_software_gpu(here.device.device_kind):
        return "right, and not timed on a software GPU"
    ours, theirs = race(
        lambda: jax.block_until_ready(jnp.linalg.eigh(here)),
        lambda: jax.block_until_ready(jnp.linalg.eigh(there)),
    )
    figures = f"{ours * 1e3:.1f} against {theirs * 1e3:.1f} ms ({theirs / ours:.1f}x)"
    return expect(theirs >= 5 * ours, figures)


if __name__ == "__main__":
    main("jax")
