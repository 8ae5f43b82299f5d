import fcntl
import os
import sys
import time
import unittest

from harness import PROGRAMS, ProgramTest

DRAFTS = PROGRAMS / "drafts"
REPLACED = "its final code has replaced its draft"


class DraftsTest(ProgramTest):
    def setUp(self):
        super().setUp()
        del self.variables["ANYWARP_DRAFTS"]
        self.variables["ANYWARP_LOG"] = "info"
        self.cache.mkdir(parents=True)
        self.folder = os.open(self.cache, os.O_RDONLY)
        self.addCleanup(os.close, self.folder)
        # While this holds the finisher's lock, no finisher works.
        fcntl.flock(self.folder, fcntl.LOCK_EX)

    def once(self, *options):
        return self.anywarp("run", *options, "--", DRAFTS, "once")[1]

    def requests(self):
        return list(self.cache.glob("*.request"))

    def run_until_replaced(self, *arguments):
        process = self.start("run", *arguments)
        self.assertTrue(any(REPLACED in line for line in process.stderr))
        self.finish(process)

    def test_a_short_run_takes_a_draft_and_keeps_it(self):
        self.assertIn("a draft compiled", self.once())
        self.assertIn("a draft read from the cache", self.once())
        self.assertEqual(len(self.requests()), 1)

    def test_a_small_kernel_needs_none(self):
        self.assertNotIn("draft", self.tour())
        self.assertEqual(self.requests(), [])

    def test_a_draft_that_runs_long_is_replaced(self):
        self.run_until_replaced("--", DRAFTS, "again")
        self.assertRegex(self.once(), "engine, read from the cache")

    def test_so_it_is_in_the_middle_of_a_launch_and_without_a_cache(self):
        self.run_until_replaced("--cache-mib", "0", "--", DRAFTS, "long")
        self.assertEqual(os.listdir(self.cache), [])

    def test_the_finisher_goes_on_after_the_program(self):
        stale = self.cache / f"{'0' * 32}.kernel.request"
        stale.write_bytes(b"of another build")
        fcntl.flock(self.folder, fcntl.LOCK_UN)
        self.once()
        deadline = time.monotonic() + 280
        while len(list(self.cache.glob("*.kernel"))) < 2 and time.monotonic() < deadline:
            time.sleep(0.1)
        self.assertRegex(self.once(), "engine, read from the cache")
        self.assertEqual(self.requests(), [stale])

    def test_a_constructor_can_wait_for_a_kernel_that_is_still_being_compiled(self):
        script = "import ctypes, sys; print(ctypes.CDLL(sys.argv[1]).countedThreads())"
        for size in "0", "100":
            command = (sys.executable, "-c", script, PROGRAMS / "plugin.so")
            self.assertEqual(self.anywarp("run", "--cache-mib", size, *command)[0], "64000\n")

    def test_kernels_can_launch_such_kernels(self):
        self.anywarp("run", PROGRAMS / "nested_launches_13")

    def test_a_refused_kernel_is_still_refused_at_its_launch(self):
        self.anywarp("run", PROGRAMS / "skipped_13")

    def test_a_compiler_that_fails_after_the_launch_fails_the_next_wait(self):
        _, log = self.anywarp("run", DRAFTS, "once", status=1, ANYWARP_CPU="x86-64")
        self.assertRegex(log, "anywarp: .*kernel run.*lacks AVX2")

    def test_they_can_be_refused_and_forced(self):
        self.assertNotIn("draft", self.once("--drafts", "never").replace(str(DRAFTS), ""))
        self.assertIn("a draft compiled", self.once("--drafts", "always"))
        self.assertEqual(self.requests(), [])

    def test_clearing_the_cache_takes_requests_too(self):
        self.once()
        self.anywarp("cache", "clear")
        self.assertEqual(self.requests(), [])


if __name__ == "__main__":
    unittest.main()
