"""A card's memory and streams as programs see them, whatever the driver."""

import re
import shutil
import sys
import unittest

from harness import BUILD, PROGRAMS
from vulkan_harness import VulkanTest

SHARED_KIB = """
import ctypes, sys
cuda, size = ctypes.CDLL("libcuda.so.1"), ctypes.c_int()
libraries = [ctypes.CDLL(path) for path in sys.argv[1:]]
OF_BLOCK, OF_MULTIPROCESSOR = 97, 81
assert cuda.cuInit(0) == 0
for attribute in OF_BLOCK, OF_MULTIPROCESSOR:
    assert cuda.cuDeviceGetAttribute(ctypes.byref(size), attribute, 0) == 0
    print(size.value // 1024)
"""


class MemoryTest(VulkanTest):
    def test_pointers_look_like_cudas(self):
        self.card("addresses")

    def test_a_kernel_crosses_the_marks_of_a_5_gib_allocation(self):
        self.card("huge")

    def test_a_kernel_crosses_the_seams_of_mapped_memory(self):
        self.card("mapped")

    def test_all_that_is_free_can_be_allocated_and_no_more(self):
        self.card("budget")

    def test_prefetched_memory_is_right_however_the_host_looks(self):
        self.card("prefetched")

    def test_only_pytorch_hears_of_more_shared_memory_than_is_fast(self):
        any_library = BUILD / "tests/device/libdevice_test_kernel.so"
        pytorch = shutil.copy(any_library, self.home / "libtorch_cuda.so")
        plain, _ = self.on_device(sys.executable, "-c", SHARED_KIB)
        beside_pytorch, _ = self.on_device(sys.executable, "-c", SHARED_KIB, pytorch)
        self.assertIn(int(plain.split()[0]), range(48, 65))
        self.assertEqual(int(beside_pytorch.split()[0]), 67)

    def test_a_multiprocessor_has_the_shared_memory_of_some_real_card(self):
        sizes, _ = self.on_device(sys.executable, "-c", SHARED_KIB)
        self.assertEqual(int(sizes.split()[1]), 100)

    def test_streams_keep_their_order_across_engines(self):
        self.card("streams")

    def test_kernels_on_the_cpu_share_memory_and_order_with_the_rest(self):
        _, log = self.on_device("--profile", PROGRAMS / "card", "mixed")
        for name, cause in ("recurse", "recursive"), ("buildList", "malloc"), ("addTo", "regist"):
            self.assertEqual(len(re.findall(rf"{name}\(.*{cause}.* runs on the CPU", log)), 1)
            self.assertRegex(log, rf"(warp|thread) +\S.*::{name}\(")
        self.assertRegex(log, r"vulkan +\S.*::sumList\(")

    def test_kernels_on_the_cpu_wait_for_each_other(self):
        _, log = self.card("together")
        self.assertRegex(log, r"recurseInTurns\(.* runs on the CPU")


if __name__ == "__main__":
    unittest.main()
