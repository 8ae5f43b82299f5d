"""Memory that processes share on a card, in the ways that only a GPU's driver makes hard."""

import os
import sys
import unittest
from pathlib import Path

from vulkan_harness import VulkanTest

PROFILE = os.environ.get("VK_PRETEND_PROFILE")
SHARER = Path(__file__).with_name("sharer.py")


class SharingTest(VulkanTest):
    def share(self, *arguments, **variables):
        output, log = self.on_device(sys.executable, "-B", SHARER, *arguments, **variables)
        return output.strip(), log

    def expect_sparse_sharing(self, case, refused_under, what):
        output, log = self.share(case)
        if PROFILE in refused_under or (PROFILE is None and output != "ok"):
            self.assertEqual(output, "CUDA_ERROR_NOT_SUPPORTED")
            self.assertRegex(log, f"cannot share {what}.*no external memory for sparse buffers")
        else:
            self.assertEqual(output, "ok")

    def test_an_allocation_of_several_buffers(self):
        self.expect_sparse_sharing("huge", ("anv", "nvk"), "an allocation of over")

    def test_exported_memory_outlives_its_process(self):
        self.expect_sparse_sharing("orphan", ("anv", "nvk", "nvidia"), "mapped memory")

    def test_a_freed_allocation_cannot_be_opened(self):
        output, log = self.share("freed")
        self.assertEqual(output, "CUDA_ERROR_INVALID_VALUE")
        self.assertIn("still exported", log)

    def test_another_device_cannot_open_it(self):
        self.assertEqual(self.share("small", "ANYWARP_DEVICE=cpu")[0], "CUDA_ERROR_INVALID_VALUE")
        if PROFILE:
            other = "anv" if PROFILE != "anv" else "nvk"
            output, log = self.share("small", f"VK_PRETEND_PROFILE={other}")
            self.assertEqual(output, "CUDA_ERROR_INVALID_VALUE")
            self.assertIn("another GPU or driver", log)

    def test_what_stops_all_sharing_is_named(self):
        self.assertEqual(self.share("small")[0], "ok")
        causes = {"ANYWARP_VULKAN_WITHOUT": "sharing"}
        if PROFILE:
            causes["VK_PRETEND_HIDE"] = "VK_KHR_external_memory_fd"
        for variable, cause in causes.items():
            output, log = self.share("small", **{variable: cause})
            self.assertEqual(output, "CUDA_ERROR_NOT_SUPPORTED")
            self.assertRegex(log, f"cannot share its memory.*because.*{cause}")


if __name__ == "__main__":
    unittest.main()
