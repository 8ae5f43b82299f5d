"""Functions that XLA compiles for each side."""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from serving import Turn, serve, timed

Program = tuple[Callable[..., Any], list[Any]]


def normal(*shapes: tuple[int, ...]) -> list[Any]:
    generator = np.random.default_rng(0)
    return [generator.standard_normal(shape, np.float32) for shape in shapes]


def transformer_gradient() -> Program:
    width, heads = 256, 4

    def block(x: Any, weights: tuple[Any, Any, Any]) -> tuple[Any, None]:
        mix, up, down = (each / width**0.5 for each in weights)
        q, k, v = jnp.split((jax.nn.standardize(x) @ mix).reshape(*x.shape[:2], heads, -1), 3, -1)
        x += jax.nn.dot_product_attention(q, k, v, is_causal=True).reshape(x.shape)
        return x + jax.nn.gelu(jax.nn.standardize(x) @ up) @ down, None

    def loss(x: Any, *weights: Any) -> Any:
        return jnp.mean(jax.lax.scan(block, x, weights)[0] ** 2)

    shapes = (4, width, 3 * width), (4, width, 4 * width), (4, 4 * width, width)
    return lambda *all: jax.grad(loss, (1, 2, 3))(*all)[0], normal((4, 128, width), *shapes)


def diffusion() -> Program:
    def step(_: int, u: Any) -> Any:
        around = sum(jnp.roll(u, by, axis) for by in (-1, 1) for axis in (0, 1))
        return u + 0.1 * (around - 4 * u) + 0.01 * jnp.tanh(u)

    return partial(jax.lax.fori_loop, 0, 100, step), normal((1024, 1024))


def monte_carlo() -> Program:
    def price(strikes: Any) -> Any:
        paths = jnp.cumsum(0.02 * jax.random.normal(jax.random.key(0), (65536, 128)), axis=1)
        return jnp.maximum(jnp.exp(paths).mean(axis=1)[:, None] - strikes, 0).mean(axis=0)

    return price, [np.linspace(0.8, 1.2, 16, dtype=np.float32)]


def prepare(make: Callable[[], Program], side: str) -> Turn:
    function, arguments = make()
    arguments = jax.device_put(arguments, jax.devices(side)[0])
    compiled = jax.jit(function)

    def run() -> Any:
        flat = np.asarray(compiled(*arguments)).ravel()
        return flat[:: max(1, len(flat) // 256)]

    return timed(run)


serve({f.__name__: partial(prepare, f) for f in (transformer_gradient, diffusion, monte_carlo)})
