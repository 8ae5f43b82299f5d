"""With --deterministic, the other suites pass, and read the same bits for any number of threads."""

import os
import subprocess
import sys
import unittest
from pathlib import Path

# These read few results back, or start processes of their own.
APART = {
    Path(__file__).with_name(f"{it}_test.py")
    for it in ("dispatch", "large", "environment", "cuda11", "fftw")
}


class Deterministic(unittest.TestCase):
    def digests(self, suite, threads):
        variables = {"ANYWARP_DETERMINISTIC": "1", "ANYWARP_THREADS": threads, "PRINT_DIGESTS": "1"}
        command = [sys.executable, "-B", suite]
        return subprocess.check_output(command, env=os.environ | variables).split()

    def test_every_suite(self):
        for suite in sorted({*Path(__file__).parent.glob("*_test.py")} - {Path(__file__)} - APART):
            with self.subTest(suite.name):
                alone = self.digests(suite, "1")
                self.assertGreater(len(alone), 10)
                self.assertTrue(alone == self.digests(suite, "3"))


if __name__ == "__main__":
    unittest.main()
