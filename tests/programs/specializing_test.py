import fcntl
import os
import time
import unittest

from harness import PROGRAMS, ProgramTest

PROGRAM = PROGRAMS / "specialized"
SPECIALIZED = "it is specialized for"


class SpecializingTest(ProgramTest):
    def setUp(self):
        super().setUp()
        del self.variables["ANYWARP_SPECIALIZE"]
        self.variables["ANYWARP_LOG"] = "info"
        self.cache.mkdir(parents=True)
        self.folder = os.open(self.cache, os.O_RDONLY)
        self.addCleanup(os.close, self.folder)
        # While this holds the finisher's lock, no finisher works.
        fcntl.flock(self.folder, fcntl.LOCK_EX)

    def varied(self, *options):
        return self.anywarp("run", *options, "--", PROGRAM, "varied")[1]

    def first_specialization(self, *options, **variables):
        process = self.start("run", *options, "--", PROGRAM, "steady", **variables)
        line = next(line for line in process.stderr if SPECIALIZED in line)
        self.finish(process)
        return line

    def test_code_serves_only_launches_that_agree_in_what_it_reads(self):
        self.assertEqual(self.varied("--specialize", "always").count(SPECIALIZED), 5)

    def test_a_few_launches_are_not_worth_it(self):
        self.assertNotIn(SPECIALIZED, self.varied())
        self.assertEqual(list(self.cache.glob("*.request")), [])

    def test_a_hot_kernel_is_specialized_for_all_but_its_counter(self):
        self.assertIn("for 3 of its parameters", self.first_specialization("--cache-mib", "0"))

    def test_the_next_run_finds_what_the_finisher_has_left(self):
        fcntl.flock(self.folder, fcntl.LOCK_UN)
        process = self.start("run", "--", PROGRAM, "steady")
        while process.poll() is None and not any(self.cache.glob("*.relatives")):
            time.sleep(0.01)
        time.sleep(0.5)  # for the request, which follows
        self.finish(process)
        deadline = time.monotonic() + 280
        while len(list(self.cache.glob("*.kernel"))) < 2 and time.monotonic() < deadline:
            time.sleep(0.1)
        fcntl.flock(self.folder, fcntl.LOCK_EX)
        made = {path: path.stat().st_ino for path in self.cache.glob("*.kernel")}
        self.first_specialization()
        self.assertEqual({path: path.stat().st_ino for path in self.cache.glob("*.kernel")}, made)

    def test_a_damaged_list_of_specializations_is_harmless(self):
        self.first_specialization()
        (relatives,) = self.cache.glob("*.relatives")
        relatives.write_bytes(b"\xff" * 41)
        self.first_specialization()

    def test_it_can_be_refused(self):
        for options in (["--deterministic"], ["--disable", "specialize-launch"]):
            self.assertNotIn(SPECIALIZED, self.varied("--specialize", "always", *options))


if __name__ == "__main__":
    unittest.main()
