"""The card kit, unpacked in a bare folder, on the Vulkan device that the environment provides."""

import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from harness import BUILD
from math_contestant_test import CUDA, ROCM, install_mocks
from package_test import expect_only_glibc, run

KIT = Path(__file__).parents[2] / "tools/package/kit.py"
BUT_MATH = ("--only", "tests", "kernels")
DRIVER = {name: os.environ[name] for name in ("VK_DRIVER_FILES", "ANYWARP_VULKAN_LOADER")}


class KitTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        run("cmake", "--build", BUILD, "--target", "kit", "vendor_mocks")
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory(prefix="ça va ")))
        archive = run(sys.executable, "-B", KIT, "--build", BUILD, "--output", cls.folder)
        run("tar", "-xf", archive.strip(), "-C", cls.folder)
        cls.kit = cls.folder / "anywarp-card-kit"

    def check_card(self, *options, launcher=(), **variables):
        """Returns the exit status and the report."""
        command = [*launcher, self.kit / "check-card", *options]
        status = subprocess.run(command, cwd=self.folder, env=variables, check=False).returncode
        return status, (self.folder / "card-report.md").read_text()

    def test_it_needs_nothing_from_outside_but_glibc(self):
        expect_only_glibc(self, self.kit)

    def test_it_tests_and_times_the_device(self):
        status, report = self.check_card("--seconds", "1500", *BUT_MATH, **DRIVER)
        self.assertEqual(status, 0, report)
        self.assertRegex(report, r"\| instructions \| \d{2,} \| 0 \| 0 \|")
        self.assertRegex(report, r"\| saxpy \| [\d.]+ \| [\d.]+ \|")

    def test_it_tests_the_math_and_times_it_against_the_vendors(self):
        mocks = install_mocks(self.folder / "mocks", CUDA + ROCM)
        options = ("--seconds", "1000", "--only", "math", "--order", "32")
        # With subgroups of 4 lavapipe has no cooperative matrices, which it is slow to compile.
        variables = {"LD_LIBRARY_PATH": mocks, "LP_NATIVE_VECTOR_WIDTH": "128", **DRIVER}
        status, report = self.check_card(*options, **variables)
        self.assertEqual(status, 0, report)
        self.assertRegex(report, r"\| products \| 20 \| 0 \| 0 \|")
        self.assertIn("Speed against NVIDIA's CUDA | Speed against AMD's ROCm", report)
        self.assertRegex(report, r"\| Geometric mean \| \|( [\d.]+ of 15 \|){2}")

    def test_it_stops_when_its_time_is_up_and_says_what_is_left(self):
        status, report = self.check_card("--seconds", "15", **DRIVER)
        self.assertEqual(status, 1)
        self.assertRegex(report, r"0 failed, and there was no time for [1-9]")

    def test_it_runs_the_same_binaries_on_an_installed_cuda(self):
        # Our own driver, on the CPU, stands in for NVIDIA's.
        _, report = self.check_card(
            "--seconds", "60", *BUT_MATH, LD_LIBRARY_PATH=str(BUILD / "lib/anywarp"), **DRIVER
        )
        self.assertRegex(report, r"\| NVIDIA's CUDA \|.*\n.*\n\| driver \| [1-9]")
        self.assertRegex(report, r"\| bitonic_sort \| [\d.]+ \| [\d.]+ \| [\d.]+ \|")

    def test_it_takes_an_amd_card_through_its_own_runtime(self):
        simulate = [BUILD / "simulator/simulate", "gfx1100"]
        _, report = self.check_card("--seconds", "200", launcher=simulate)
        self.assertIn("(amd; gfx1100; ROCr", report)
        self.assertRegex(report, r"\| programs \| [1-9]")

    def test_without_a_device_the_report_says_why(self):
        status, report = self.check_card(ANYWARP_VULKAN_LOADER="/missing")
        self.assertEqual(status, 1)
        self.assertIn("no Vulkan loader", report)


if __name__ == "__main__":
    unittest.main()
