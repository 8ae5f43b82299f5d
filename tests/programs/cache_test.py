import os
import unittest

from harness import TOUR, TOUR_OUTPUT, ProgramTest

HIT = "read from the cache"


class CacheTest(ProgramTest):
    def entries(self):
        return [path for path in self.cache.iterdir() if path.name != "clients"]

    def test_a_second_run_compiles_nothing(self):
        self.assertNotIn(HIT, self.tour("--log", "info"))
        self.assertIn(HIT, self.tour("--log", "info"))

    def test_options_that_change_the_code_miss(self):
        self.tour()
        for option in ["--engine", "thread"], ["--cpu", "x86-64-v3"], ["--disable", "all"]:
            self.assertNotIn(HIT, self.tour("--log", "info", *option))

    def test_a_dump_bypasses_it(self):
        self.tour()
        self.assertIn("define", self.tour("--dump", "lower"))

    def test_damaged_entries_are_rebuilt(self):
        self.tour()
        [entry] = self.entries()
        whole = entry.read_bytes()
        flipped = whole[:900] + bytes([whole[900] ^ 1]) + whole[901:]
        for damaged in b"", whole[:-1], whole + b"x", flipped, bytes(len(whole)):
            entry.write_bytes(damaged)
            self.assertIn("is damaged", self.tour())
            self.assertIn(HIT, self.tour("--log", "info"))

    def test_a_folder_that_cannot_be_written_is_a_warning(self):
        for folder in "/proc/self", self.write_program("file", b"") / "below":
            self.assertIn("cannot write to the kernel cache", self.tour("--cache-dir", folder))

    def test_it_can_be_switched_off(self):
        self.assertEqual(self.tour("--cache-mib", "0"), "")
        self.assertEqual(self.tour(HOME=""), "")
        self.assertEqual(os.listdir(self.home), [])

    def test_processes_fill_it_together(self):
        for process in [self.start("run", TOUR) for _ in range(6)]:
            self.assertEqual(self.finish(process), (TOUR_OUTPUT, ""))
        self.assertEqual(len(self.entries()), 1)


if __name__ == "__main__":
    unittest.main()
