"""Whole programs on the Vulkan device that the environment provides."""

import itertools
import sys
import unittest

from harness import BUILD, PROGRAMS
from vulkan_harness import DEVICE, DRIVER, VulkanTest


class VulkanProgramsTest(VulkanTest):
    def test_every_way_to_build_the_tour(self):
        ways = itertools.product(["12", "13"], ["_static", "_shared"], ["", "_rdc"])
        for name in [*map("".join, ways), "debug"]:
            with self.subTest(name):
                log = self.tour("--log", "info", program=PROGRAMS / f"tour_{name}", **DEVICE)
                self.assertIn("kernel reverse(int*): vulkan engine", log)

    def test_the_picture_is_the_thread_engines(self):
        pictures = []
        for variables in DEVICE, {"ANYWARP_ENGINE": "thread"}:
            self.anywarp("run", BUILD / "examples/path_tracer", "out.png", "1", **variables)
            pictures.append((self.home / "out.png").read_bytes())
        # Approximate functions may differ in their last bits, and a ray near an edge with them.
        different = sum(abs(a - b) > 2 for a, b in zip(*pictures, strict=True))
        self.assertLess(different, len(pictures[0]) / 100)

    def test_a_library_launches_from_its_constructor(self):
        script = "import ctypes, sys; print(ctypes.CDLL(sys.argv[1]).countedThreads())"
        output, _ = self.on_device(sys.executable, "-c", script, PROGRAMS / "plugin.so")
        self.assertEqual(output, "64000\n")

    def test_a_transform_that_copies_in_bulk(self):
        self.anywarp("run", PROGRAMS / "transform", **DEVICE)

    def test_textures_and_surfaces(self):
        self.anywarp("run", PROGRAMS / "textures", **DEVICE)

    def test_the_devices_are_listed_with_their_driver(self):
        output, _ = self.anywarp("devices", **DEVICE)
        self.assertRegex(output, r"(?s)0: .*\(vulkan; .*vulkan:0: .*subgroups of \d+")

    def test_auto_never_takes_a_software_device(self):
        if "VK_PRETEND_PROFILE" in DRIVER:
            self.skipTest("a pretended driver says that it is a GPU")
        output, _ = self.anywarp("devices", **DRIVER, ANYWARP_DEVICE="auto")
        self.assertNotIn("llvmpipe", output.splitlines()[0])

    def test_a_missing_device_or_loader_is_named(self):
        _, log = self.anywarp("run", "--device", "vulkan:99", "true", status=2, **DRIVER)
        self.assertIn("no such device", log)
        without = DEVICE | {"ANYWARP_VULKAN_LOADER": "/missing"}
        _, log = self.anywarp("run", "true", status=2, **without)
        self.assertIn("no Vulkan loader", log)
        self.tour("--device", "auto", **without)

    def test_a_failed_assertion_sticks(self):
        errors, log = self.errors_of("assertion")
        self.assertEqual(errors, ["cudaErrorAssert"] * 2)
        self.assertIn("thread: [39,0,0] Assertion", log)

    def test_exhausted_memory(self):
        errors, _ = self.errors_of("memory")
        self.assertEqual(errors, ["cudaErrorMemoryAllocation", "cudaSuccess"])

    def test_kernels_that_need_more_run_on_the_cpu(self):
        for name, cause in ("clusters", "in clusters"), ("nested_launches_13", "CUDA runtime"):
            with self.subTest(name):
                _, log = self.on_device(PROGRAMS / name)
                self.assertRegex(log, f"{cause}. It runs on the CPU")


if __name__ == "__main__":
    unittest.main()
