"""A card's memory and streams as programs see them, whatever the driver."""

import re
import unittest

from harness import PROGRAMS
from vulkan_harness import VulkanTest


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

    def test_streams_keep_their_order_across_engines(self):
        self.card("streams")

    def test_kernels_on_the_cpu_share_memory_and_order_with_the_rest(self):
        _, log = self.on_device("--profile", PROGRAMS / "card", "mixed")
        for name, cause in ("recurse", "recursive"), ("buildList", "malloc"), ("addTo", "regist"):
            self.assertEqual(len(re.findall(rf"{name}\(.*{cause}.* runs on the CPU", log)), 1)
            self.assertRegex(log, rf"(warp|thread) +\S.*::{name}\(")
        self.assertRegex(log, r"vulkan +\S.*::sumList\(")


if __name__ == "__main__":
    unittest.main()
