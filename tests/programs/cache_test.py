import os
import unittest

from harness import PROGRAMS, TOUR, TOUR_OUTPUT, ProgramTest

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

    def test_precompiling_leaves_nothing_to_compile(self):
        program = PROGRAMS / "unordered"
        self.assertIn("7 of 7 kernels", self.anywarp("precompile", program)[0])
        log = self.anywarp("run", "--log=info", program)[1]
        self.assertIn("read from the cache", log)
        self.assertNotIn("compiled", log)

    def test_precompiling_some_kernels_for_some_blocks(self):
        options = "--kernel", "scatter", "--block", "16,16", "--block=64"
        self.anywarp("precompile", PROGRAMS / "unordered", *options)
        self.assertEqual(len(list(self.cache.glob("*.kernel"))), 2)

    def test_precompiling_says_what_it_cannot_do(self):
        for arguments, status, phrase in [
            ([PROGRAMS / "mistakes"], 1, "wgmma is not supported"),
            ([PROGRAMS / "mistakes_without_ptx"], 1, "needs PTX"),
            (["/etc/passwd"], 1, "has no kernels"),
            (["--block=0", "/bin/sh"], 2, "not a block size"),
            (["--cache-mib=0", "/bin/sh"], 125, "the cache is off"),
        ]:
            self.assertIn(phrase, self.anywarp("precompile", *arguments, status=status)[1])

    def test_pruning_and_clearing_touch_only_our_files(self):
        self.assertIn("kernels:  0 entries", self.anywarp("cache")[0])
        self.tour()
        young = set(self.cache.glob("*.kernel"))
        old = self.cache / f"{0:032}.kernel"
        own = self.cache / "notes.txt"
        for path in old, own, self.cache / "clients/cupy/compiled":
            path.write_bytes(bytes(1 << 20))
            os.utime(path, (0, 0))
        self.assertIn("clients:  1.0 MiB", self.anywarp("cache", "show")[0])
        self.assertIn("removed:  1 entries", self.anywarp("cache", "prune", "--cache-mib=1")[0])
        self.assertEqual(set(self.cache.glob("*.kernel")), young)
        self.anywarp("cache", "clear")
        self.assertEqual([path for path in self.cache.rglob("*") if path.is_file()], [own])
        self.assertIn("not 'burn'", self.anywarp("cache", "burn", status=2)[1])


if __name__ == "__main__":
    unittest.main()
