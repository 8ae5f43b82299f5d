"""What only a pretended driver can show: where work went, and what follows a driver's failures."""

import os
import re
import unittest
from operator import itemgetter

from harness import PROGRAMS
from vulkan_harness import DEVICE, VulkanTest

LOST = "cudaErrorLaunchFailure"
MEBIBYTE = 1 << 20


class HardshipTest(VulkanTest):
    def traced(self, *arguments, **variables):
        """Returns the driver's events, each as its kind and its fields."""
        trace = self.home / "trace"
        trace.unlink(missing_ok=True)
        self.card(*arguments, VK_PRETEND_TRACE=str(trace), **variables)
        return [
            {"kind": line.split()[0]} | dict(re.findall(r"(\w+)=(\w+)", line))
            for line in trace.read_text().splitlines()
        ]

    def submissions(self, *arguments, **variables):
        return [each for each in self.traced(*arguments, **variables) if each["kind"] == "submit"]

    def test_a_long_grid_is_cut_to_fit_the_watchdog(self):
        seconds = os.environ.get("LONG_GRID_SECONDS", "3")
        submissions = self.submissions("long-grid", seconds, VK_PRETEND_WATCHDOG_MS="2000")
        self.assertEqual({each["outcome"] for each in submissions}, {"done"})

    def test_a_killed_submission_is_a_sticky_error_though_it_signals(self):
        for way in "submission", "waves":
            with self.subTest(way):
                output, log = self.card(
                    "long-block",
                    "100000000",
                    VK_PRETEND_WATCHDOG_MS="100",
                    VK_PRETEND_WATCHDOG_KILLS=way,
                )
                self.assertEqual(output.split(), [LOST, LOST])
                self.assertIn("device was lost", log)

    def test_a_device_that_is_lost_at_any_moment_gives_an_error_and_no_hang(self):
        for case in "streams", "prefetched", "mixed":
            for moment in "SUBMIT", "WAIT":
                for number in "1", "3", "7":
                    with self.subTest((case, moment, number)):
                        loss = {f"VK_PRETEND_LOSE_AT_{moment}": number}
                        _, log = self.card(case, status=1, **loss)
                        self.assertIn("device was lost", log)

    def test_a_lost_device_stays_lost(self):
        errors, _ = self.errors_of("none", VK_PRETEND_LOSE_AT_WAIT="1")
        self.assertEqual(errors, [LOST, LOST])

    def test_an_allocation_that_fails_is_survived_or_named(self):
        for number in range(2, 9):
            with self.subTest(number):
                process = self.start_on_device(
                    PROGRAMS / "card", "prefetched", VK_PRETEND_FAIL_ALLOCATION=str(number)
                )
                output, log = process.communicate(timeout=200)
                if process.returncode != 0:
                    self.assertEqual(process.returncode, 1, output + log)
                    self.assertRegex(output + log, "out of memory|cudaErrorMemoryAllocation")

    def test_free_memory_leaves_out_the_desktops_share(self):
        free, total = map(int, self.card("budget", VK_PRETEND_HEAP_MIB="4096")[0].split())
        self.assertEqual(total, 4096)
        self.assertIn(free, range(3500, total * 15 // 16))

    def test_memory_is_whole_without_the_extensions_that_some_drivers_lack(self):
        for hidden in "sparseBinding", "VK_EXT_external_memory_host", "VK_EXT_map_memory_placed":
            for case in "huge", "mapped", "prefetched", "streams":
                with self.subTest((hidden, case)):
                    self.card(case, VK_PRETEND_HIDE=hidden)

    def test_pinned_memory_may_be_larger_than_a_buffer(self):
        self.card("huge-pinned")

    def test_prefetched_memory_goes_to_the_card(self):
        events = self.traced("prefetched")
        sizes = [
            int(each["bytes"]) // MEBIBYTE
            for each in events
            if each["kind"] == "allocate" and each["heap"] == "0"
        ]
        self.assertGreaterEqual(sizes.count(4), 4)

    def test_a_stream_keeps_the_card_fed_and_copies_have_their_own_queue(self):
        submissions = self.submissions("streams")
        queue_of = itemgetter("family", "queue")
        computing = [each for each in submissions if each["dispatches"] != "0"]
        copying = [each for each in submissions if int(each["bytes"]) >= 16 * MEBIBYTE]
        self.assertEqual(sum(int(each["bytes"]) for each in copying) // MEBIBYTE, 8 * 16)
        self.assertTrue(set(map(queue_of, computing)).isdisjoint(map(queue_of, copying)))
        self.assertTrue(any(each["earlier"] != "0" for each in computing))

    def test_auto_measures_the_card_and_says_in_one_line_what_it_took(self):
        # Whichever is the faster here, the line and the listing must agree.
        _, log = self.card("addresses", ANYWARP_DEVICE="auto")
        listing, _ = self.anywarp("devices", **DEVICE | {"ANYWARP_DEVICE": "auto"})
        passed_over = r"the CPU\. Pretended [^\n]*measured 0\.\d\d times as fast[^\n]*"
        taken = "(vulkan;" in listing.splitlines()[0]
        expected = r"Pretended [^\n]*, through Vulkan" if taken else passed_over
        self.assertRegex(log, rf"^anywarp: running on {expected}\n$")


if __name__ == "__main__":
    unittest.main()
