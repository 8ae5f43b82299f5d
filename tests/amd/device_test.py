"""What is particular to AMD's device."""

import json
import re
import unittest

from amd_harness import TARGET, SimulatedTest
from harness import BUILD, PROGRAMS

DEVICE = BUILD / "tests/amd/device"
CARD = PROGRAMS / "card"


class DeviceTest(SimulatedTest):
    def test_copies_and_fills_at_every_alignment(self):
        self.on_card(DEVICE, "transfers")

    def bytes_that_kernels_move_across_the_bus(self, case, **variables):
        counts = self.home / "counts"
        self.machine += ["--counts", counts]
        self.on_card(DEVICE, case, **variables)
        moved = [json.loads(line)["bytes"] for line in counts.read_text().splitlines()]
        return sum(each["remote"]["read"] + each["remote"]["written"] for each in moved)

    def test_large_copies_keep_their_order_across_engines(self):
        self.assertLess(self.bytes_that_kernels_move_across_the_bus("large-copies"), 1 << 20)

    def test_without_those_engines_rocr_copies_with_its_own_kernels(self):
        moved = self.bytes_that_kernels_move_across_the_bus("large-copies", HSA_ENABLE_SDMA="0")
        self.assertGreaterEqual(moved, 48 << 20)

    def test_kernels_of_different_streams_can_wait_for_each_other(self):
        self.on_card(DEVICE, "side-by-side")

    def test_an_event_does_not_wait_for_the_kernel_after_it(self):
        self.on_card(DEVICE, "events")

    def test_a_kernel_is_compiled_for_few_sizes_of_shared_memory(self):
        _, log = self.on_card("--log", "info", DEVICE, "shared-sizes")
        self.assertEqual(len(re.findall(r"kernel \S.*meet\(.*engine", log)), 5)

    def test_each_stream_has_its_own_space_for_spilled_shared_memory(self):
        _, log = self.on_card(DEVICE, "spilled")
        self.assertEqual(log.count("keeps it in slower memory"), 1)

    def test_cooperative_grids_are_as_large_as_the_registers_allow(self):
        self.on_card(DEVICE, "cooperative")

    def test_the_heap_follows_its_limit(self):
        self.on_card(DEVICE, "heap")

    def test_kernels_reach_registered_pinned_and_managed_memory(self):
        self.on_card(DEVICE, "host-memory")

    def test_two_devices_are_two_cards_if_those_are_peers(self):
        for options, expected in (
            (["--cards", "3"], "apart\n"),
            (["--cards", "2", "--no-peers"], "shared\n"),
            ([], "shared\n"),
        ):
            with self.subTest(options):
                self.machine[1:] = options
                self.assertEqual(self.on_card("--devices", "2", DEVICE, "peers")[0], expected)

    def test_subnormal_halves_are_kept_unless_the_user_prefers_speed(self):
        self.assertEqual(self.on_card(DEVICE, "halves")[0], "kept\n")
        fast = self.on_card(DEVICE, "halves", ANYWARP_AMD_HALVES="fast")[0]
        self.assertEqual(fast, "flushed\n" if TARGET == "gfx90a" else "kept\n")

    def test_a_page_fault_sticks_and_names_its_kernel(self):
        output, log = self.on_card(DEVICE, "fault")
        self.assertEqual(output.split(), ["cudaErrorIllegalAddress"] * 2)
        self.assertRegex(log, r"anywarp: kernel [^,]*guilty\([^,]*: a thread used a bad address")

    def test_pointers_look_like_cudas(self):
        self.on_card(CARD, "addresses")

    def test_a_kernel_crosses_the_seams_of_mapped_memory(self):
        self.on_card(CARD, "mapped")

    def test_all_that_is_free_can_be_allocated_and_no_more(self):
        self.on_card(CARD, "budget")

    def test_recursion_malloc_and_registered_memory_stay_on_the_card(self):
        self.on_card(CARD, "mixed")


if __name__ == "__main__":
    unittest.main()
