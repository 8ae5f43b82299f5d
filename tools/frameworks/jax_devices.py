"""JAX's collectives across two devices of one process."""

import jax
import numpy as np
from jax import lax
from jax.sharding import PartitionSpec

assert [device.platform for device in jax.devices()] == ["gpu", "gpu"]
values = np.random.default_rng(1).standard_normal((2, 4, 100), np.float32)

sums = jax.pmap(lambda own: lax.psum(own, "ranks"), axis_name="ranks")(values)
np.testing.assert_array_equal(sums, [values.sum(0)] * 2)

swapped = jax.shard_map(
    lambda own: lax.ppermute(own, "ranks", [(0, 1), (1, 0)]) + lax.all_gather(own, "ranks").max(0),
    mesh=jax.sharding.Mesh(jax.devices(), "ranks"),
    in_specs=PartitionSpec("ranks"),
    out_specs=PartitionSpec("ranks"),
)(values)
np.testing.assert_array_equal(swapped, values[::-1] + values.max(0))
