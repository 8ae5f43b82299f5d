"""The card kit's program for math, on mocks of the vendors' libraries, and on our own."""

import itertools
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

BUILD = Path(os.environ["BUILD_FOLDER"])
# The newest names, so that no installed library is found first.
CUDA = ("libcuda.so.1", "libcublas.so.13", "libcusolver.so.12")
ROCM = ("librocsolver.so.0",)
PRODUCTS = [
    f"gemm:{element}:{ops}:12x7x20"
    for element in ("f16", "bf16", "i8", "f32", "f64")
    for ops in ("NN", "NT", "TN", "TT")
]
DECOMPOSITIONS = [
    form.format(element)
    for element in ("f32", "f64")
    for form in ("syevd:{}:9", "syevj:{}:9x3", "gesvd:{}:9", "gesvdj:{}:9", "gesvdj:{}:9x3")
]


def install_mocks(folder, names):
    folder.mkdir(exist_ok=True)
    for name in names:
        (folder / name).symlink_to(BUILD / "tests/package/libvendor_mocks.so")
    return str(folder)


class MathContestant(unittest.TestCase):
    def setUp(self):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.mocks = install_mocks(folder, CUDA + ROCM)

    def run_it(self, *arguments, commands="", **variables):
        result = subprocess.run(
            [BUILD / "tools/kit/math_contestant", *arguments],
            env={"LD_LIBRARY_PATH": self.mocks, **variables},
            input=commands,
            capture_output=True,
            text=True,
            check=False,
        )
        return result.returncode, result.stdout + result.stderr

    def test_right_results_pass(self):
        ours = {"LD_LIBRARY_PATH": str(BUILD / "lib/anywarp"), "ANYWARP_DEVICE": "cpu"}
        for vendor, variables in ("cuda", {}), ("rocm", {}), ("cuda", ours):
            status, output = self.run_it(vendor, *PRODUCTS, *DECOMPOSITIONS, **variables)
            self.assertEqual(status, 0, output)

    def test_one_wrong_number_fails(self):
        cases = [("product", problem, "product is wrong") for problem in PRODUCTS[::4]]
        for problem in DECOMPOSITIONS:
            cases += [("value", problem, "off by"), ("vector", problem, "off by")]
            cases += [("info", problem, "info is 1")]
        for vendor, (fault, problem, reason) in itertools.product(("cuda", "rocm"), cases):
            with self.subTest(vendor=vendor, fault=fault, problem=problem):
                status, output = self.run_it(vendor, problem, MOCK_FAULT=fault)
                self.assertEqual(status, 1, output)
                self.assertIn(reason, output)

    def test_each_timed_call_gets_its_matrix_again(self):
        status, output = self.run_it("rocm", commands="open\nload gesvd:f32:9\ntime 0.001\n")
        self.assertEqual(status, 0, output)
        self.assertRegex(output, r"^0\n0\n[\d.e-]+\n")

    def test_a_bad_name_is_refused(self):
        for name in "gemm:f32:9", "syevd:f16:9", "syevd:f32:9x2", "gesvd:f32:0":
            self.assertIn(f"no problem called {name}", self.run_it("rocm", name)[1])


if __name__ == "__main__":
    unittest.main()
