"""The host's divide and conquer, at orders where threads share it, and on graded blocks."""

import itertools
import unittest

import numpy as np
from harness import PRECISIONS, random, wide
from spectral_test import Spectral, eigh_batch, hard_matrices, svd_batch


class LargeMatrices(Spectral):
    def test_hard_eigenvalues(self):
        for p, n in (("S", 200), ("D", 370), ("C", 170)):
            for index, a in enumerate(hard_matrices(PRECISIONS[p], n, n, hermitian=True)[:21]):
                with self.subTest(p=p, index=index):
                    w, z, info = eigh_batch(p, a[None])
                    self.equal(info, 0)
                    self.check(a[None], z, w, z, np.linalg.eigvalsh)

    def test_hard_singular_values(self):
        for p, m, n in (("S", 210, 200), ("D", 170, 300), ("C", 165, 170)):
            for index, a in enumerate(hard_matrices(PRECISIONS[p], m, n)[:21]):
                with self.subTest(p=p, index=index):
                    u, s, v, info = svd_batch(p, a[None])
                    self.equal(info, 0)
                    self.check(a[None], u, s, v, np.linalg.svdvals)

    def test_every_order_around_the_sizes_of_leaves_and_vectors(self):
        for p, n in itertools.product("SD", range(33, 72)):
            a = random(PRECISIONS[p], 1, n, n)
            u, s, v, _ = svd_batch(p, a)
            self.check(a, u, s, v, np.linalg.svdvals)
            a += a.mT
            w, z, _ = eigh_batch(p, a)
            self.check(a, z, w, z, np.linalg.eigvalsh)

    def test_vectors_are_as_orthogonal_as_lapacks(self):
        a = random(np.float32, 1, 900, 900)
        z = wide(eigh_batch("S", a + a.mT)[1][0])
        self.close((z.T @ z).astype(np.float32), np.eye(900), 25)

    def test_a_tiny_block_is_as_accurate_as_alone(self):
        block = random(np.float32, 40, 40)
        block = block @ block.T + 40 * np.eye(40, dtype=np.float32)
        a = np.kron(np.float32([[1, 0], [0, 2.0**-50]]), block)
        expected = np.linalg.eigvalsh(wide(block)) * 2.0**-50
        self.close(eigh_batch("S", a[None])[0][0, :40], expected)
        self.close(svd_batch("S", a[None])[1][0, :39:-1], expected)

    def test_subnormal_matrices(self):
        for p in "SD":
            t = PRECISIONS[p]
            least = np.finfo(t).smallest_subnormal
            a = np.round(random(t, 1, 40, 40) * 1000)
            a += a.mT
            found = eigh_batch(p, a * least)[0] / least
            np.testing.assert_allclose(found, np.linalg.eigvalsh(wide(a)), rtol=0, atol=0.6)


if __name__ == "__main__":
    unittest.main()
