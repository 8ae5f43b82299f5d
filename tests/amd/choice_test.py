"""What `devices`, `doctor` and `auto` make of a machine with AMD's cards."""

import os
import sys
import unittest

from amd_harness import TARGET, SimulatedTest
from harness import BUILD, PROGRAMS, TOUR, ProgramTest

MACHINES_ROCR = os.environ["ROCR_FOLDER"]
OLD_ROCR = BUILD / "tests/amd/old"
RADEON_ON_VULKAN = {
    "ANYWARP_VULKAN_LOADER": os.environ["VULKAN_LOADER"],
    "VK_DRIVER_FILES": str(BUILD / "quick-lavapipe.json"),
    "VK_INSTANCE_LAYERS": "VK_LAYER_ANYWARP_pretend",
    "VK_LAYER_PATH": str(BUILD / "vulkan-layers"),
    "VK_PRETEND_PROFILE": "radv-rdna",
}
PRINT_MULTIPROCESSORS = """
import ctypes
cuda, count = ctypes.CDLL("libcuda.so.1"), ctypes.c_int()
assert cuda.cuInit(0) == cuda.cuDeviceGetAttribute(ctypes.byref(count), 16, 0) == 0
print(count.value)
"""


class ChoiceTest(SimulatedTest):
    def expect_obstacle(self, pattern, **variables):
        """Each command says it, and auto takes the CPU."""
        self.assertRegex(self.anywarp("run", "true", status=2, **variables)[1], pattern)
        automatic = variables | {"ANYWARP_DEVICE": "auto"}
        self.assertRegex(self.anywarp("devices", **automatic)[0], f"unusable: .*{pattern}")
        self.assertRegex(self.tour(**automatic), f"running on the CPU.*{pattern}")

    def test_the_cards_are_listed_with_their_target_and_their_peers(self):
        self.machine += ["--cards", "2"]
        output, _ = self.anywarp("devices")
        self.assertRegex(output, rf"0: AMD .* \(amd; {TARGET}; ROCr is anywarp's own; 8192 MiB")
        self.assertRegex(output, r"amd:1: .*\n.*4 compute units, waves of \d\d, one of 2 cards")

    def test_a_card_is_chosen_by_its_number(self):
        self.machine += ["--cards", "2"]
        self.tour("--device", "amd:1")
        _, log = self.anywarp("run", "--device", "amd:2", "true", status=2)
        self.assertIn("no such device", log)

    def test_the_setting_for_halves_is_named_where_it_matters(self):
        self.assertIn("ANYWARP_AMD_HALVES=fast takes", self.anywarp("devices")[0])
        output, _ = self.anywarp("devices", ANYWARP_AMD_HALVES="fast")
        self.assertIn("takes subnormal halves for zero", output)
        _, log = self.anywarp("run", "true", status=2, ANYWARP_AMD_HALVES="quick")
        self.assertIn("Use one of: exact, fast", log)
        self.machine = ["gfx942"]
        self.assertNotIn("halves", self.anywarp("devices")[0])

    def test_no_permission(self):
        self.machine += ["--no-permission"]
        self.expect_obstacle("may not open /dev/kfd. Join the group")
        self.assertIn("may not open /dev/kfd", self.anywarp("doctor", ANYWARP_DEVICE="auto")[0])

    def test_an_unknown_target(self):
        self.machine = ["gfx1010"]
        self.expect_obstacle("it is a gfx1010, and anywarp compiles only for gfx906, ")

    def test_a_kernel_that_is_too_old(self):
        self.machine += ["--interface", "6"]
        self.expect_obstacle("amdgpu driver is too old")

    def test_an_older_kernel_lacks_only_virtual_memory(self):
        self.machine += ["--interface", "11"]
        self.assertIn("has no virtual memory", self.anywarp("devices")[0])
        self.tour()

    def test_a_runtime_that_is_missing_or_too_old(self):
        self.expect_obstacle("cannot be loaded: /missing", ANYWARP_ROCR="/missing")
        old = str(OLD_ROCR / "libhsa-runtime64.so.1")
        self.expect_obstacle("is too old, as it lacks hsa_.*ROCm 6.3", ANYWARP_ROCR=old)

    def test_the_machines_runtime_comes_first_unless_it_is_too_old(self):
        output, _ = self.anywarp("devices", LD_LIBRARY_PATH=MACHINES_ROCR)
        self.assertIn(f"{MACHINES_ROCR}/libhsa-runtime64.so.1", output)
        self.tour(LD_LIBRARY_PATH=MACHINES_ROCR)
        self.assertIn("anywarp's own", self.anywarp("devices", LD_LIBRARY_PATH=str(OLD_ROCR))[0])

    def test_our_runtime_takes_nothing_from_the_programs_libraries(self):
        _, log = self.anywarp("run", TOUR, LD_DEBUG="bindings", LD_BIND_NOW="1")
        bound = [
            line.split(" to ")[1]
            for line in log.splitlines()
            if "/rocr/" in line.split(" to ")[0] and "binding" in line
        ]
        self.assertTrue(any("awlstdc++" in line for line in bound))
        self.assertEqual([line for line in bound if "/libstdc++" in line], [])

    def test_auto_passes_over_a_card_that_is_slower_than_the_cpu(self):
        output, _ = self.anywarp("devices", ANYWARP_DEVICE="auto")
        self.assertRegex(output, "Passed over: AMD .*times as fast as the CPU, and --device amd:0")

    def test_auto_tries_it_before_vulkan(self):
        self.machine = ["gfx1100"]
        output, _ = self.anywarp("devices", ANYWARP_DEVICE="auto", **RADEON_ON_VULKAN)
        self.assertRegex(output, r"(?s)Passed over: AMD [^\n]*--device amd:0.*vulkan:0: ")
        self.assertNotRegex(output, "--device vulkan:0.*--device amd:0")

    def test_programs_are_told_of_the_units_that_can_hold_a_cooperative_grid(self):
        for target, units, told in ("gfx90a", 110, 96), ("gfx942", 38, 38), ("gfx1100", 96, 48):
            self.machine = ["--units", str(units), target]
            output, _ = self.on_card(sys.executable, "-c", PRINT_MULTIPROCESSORS)
            self.assertEqual(int(output), told)

    def test_the_doctor_tries_the_card(self):
        self.assertIn("ok       amd:0: kernels", self.anywarp("doctor")[0])


class BareMachineTest(ProgramTest):
    @unittest.skipIf(os.path.exists("/dev/kfd"), "this machine has a card")
    def test_without_the_kernels_driver(self):
        _, log = self.anywarp("run", "--device", "amd", PROGRAMS / "card", status=2)
        self.assertIn("there is no /dev/kfd", log)


if __name__ == "__main__":
    unittest.main()
