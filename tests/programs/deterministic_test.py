import unittest

from harness import PROGRAMS, ProgramTest

UNORDERED = PROGRAMS / "unordered"


class DeterministicTest(ProgramTest):
    def results(self, *options):
        return self.anywarp("run", *options, UNORDERED)[0]

    def test_the_bits_are_the_same_for_any_threads(self):
        runs = {self.results("--deterministic", f"--threads={n}") for n in [1, 2, 2, 3, 7] * 3}
        self.assertEqual(len(runs), 1)

    def test_without_it_they_are_not(self):
        self.assertNotEqual(self.results("--threads=1"), self.results("--threads=3"))

    def test_work_that_waits_for_other_work_still_ends(self):
        for name in "progress", "nested_launches_13", "thrust", "tour_13_static":
            with self.subTest(name):
                self.anywarp("run", "--deterministic", PROGRAMS / name)


if __name__ == "__main__":
    unittest.main()
