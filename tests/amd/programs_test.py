"""Whole programs on a simulated card."""

import itertools
import re
import sys
import unittest
from pathlib import Path

from amd_harness import SimulatedTest
from harness import PROGRAMS

CARD = PROGRAMS / "card"
SHARER = Path(__file__).parents[1] / "vulkan/sharer.py"


class AmdProgramsTest(SimulatedTest):
    def errors_of(self, mistake):
        """Returns the mistake's error and that of a sound launch after it, and the log."""
        output, log = self.on_card(PROGRAMS / "mistakes", mistake)
        return re.findall(r"\bcuda\w+", output), log

    def test_every_way_to_build_the_tour(self):
        ways = itertools.product(["12", "13"], ["_static", "_shared"], ["", "_rdc"])
        for name in [*map("".join, ways), "debug"]:
            with self.subTest(name):
                log = self.tour("--log", "info", program=PROGRAMS / f"tour_{name}")
                self.assertIn("kernel reverse(int*): amd engine", log)

    def test_programs_that_check_themselves(self):
        for name in "locks", "textures", "thrust":
            with self.subTest(name):
                self.on_card(PROGRAMS / name)

    def test_waiting_kernels_make_progress_where_their_150_blocks_fit(self):
        self.machine += ["--units", "24"]
        self.on_card(PROGRAMS / "progress")

    def test_a_transform_that_copies_in_bulk(self):
        self.anywarp("run", PROGRAMS / "transform")

    def test_memory_and_streams(self):
        for case in "prefetched", "streams", "huge":
            with self.subTest(case):
                self.on_card(CARD, case)

    def test_exported_memory_outlives_its_process(self):
        self.assertEqual(self.on_card(sys.executable, "-B", SHARER, "orphan")[0], "ok\n")

    def test_a_linux_that_cannot_share_memory_is_named(self):
        self.machine += ["--interface", "14"]
        output, log = self.on_card(sys.executable, "-B", SHARER, "small")
        self.assertEqual(output, "CUDA_ERROR_NOT_SUPPORTED\n")
        self.assertIn("See `anywarp devices`", log)
        self.assertIn("IPC, which take Linux 6.8", self.anywarp("devices")[0])

    def test_a_failed_assertion_sticks(self):
        errors, log = self.errors_of("assertion")
        self.assertEqual(errors, ["cudaErrorAssert"] * 2)
        self.assertIn("thread: [39,0,0] Assertion", log)

    def test_exhausted_memory(self):
        errors, _ = self.errors_of("memory")
        self.assertEqual(errors, ["cudaErrorMemoryAllocation", "cudaSuccess"])

    def test_kernels_that_need_more_run_on_the_cpu(self):
        for name, cause in ("clusters", "cluster"), ("nested_launches_13", "CUDA runtime"):
            with self.subTest(name):
                _, log = self.anywarp("run", PROGRAMS / name)
                self.assertRegex(log, f"{cause}.* It runs on the CPU")


if __name__ == "__main__":
    unittest.main()
