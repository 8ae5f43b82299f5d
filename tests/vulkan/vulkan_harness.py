"""Runs programs on the Vulkan device that the environment provides."""

import os

from harness import PROGRAMS, ProgramTest

PREFIXES = "VK_", "LP_", "MESA_", "RADV_", "ANYWARP_VULKAN_"
DRIVER = {name: value for name, value in os.environ.items() if name.startswith(PREFIXES)}
DEVICE = DRIVER | {"ANYWARP_DEVICE": os.environ["ANYWARP_DEVICE"]}
MISTAKES = PROGRAMS / "mistakes"


class VulkanTest(ProgramTest):
    def setUp(self):
        super().setUp()
        # The self-test and the kernels are then compiled once for all tests.
        self.variables["ANYWARP_CACHE_DIR"] = os.environ["ANYWARP_CACHE_DIR"]

    def start_on_device(self, *arguments, **variables):
        return self.start("run", *arguments, **DEVICE | variables)

    def on_device(self, *arguments, status=0, **variables):
        """Returns the output and the log of `anywarp run`."""
        output, log = self.finish(self.start_on_device(*arguments, **variables), status)
        self.assertNotRegex(output + log, "Validation Error|VUID-")
        return output, log

    def card(self, *arguments, **variables):
        return self.on_device(PROGRAMS / "card", *arguments, **variables)

    def errors_of(self, mistake, **variables):
        """Returns the mistake's error and that of a sound launch after it, and the log."""
        output, log = self.on_device(MISTAKES, mistake, **variables)
        return [word for word in output.split() if word.startswith("cuda")], log
