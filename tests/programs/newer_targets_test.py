"""Programs whose only PTX is for sm_90 or later."""

import unittest

from harness import PROGRAMS, ProgramTest

CLUSTERS = PROGRAMS / "clusters"
MISTAKES = {
    "long-copy": r"out-of-bounds write.*\n.*0 bytes past the end of the shared variable",
    "short-source": r"out-of-bounds read.*\n.*0 bytes past the end of an allocation of 496 bytes",
    "short-copy": r"read of uninitialized memory",
    "race": r"race: read.*block \(1, 0, 0\).*\n.*of block \(0, 0, 0\) wrote it.*cluster\.sync",
    "past-neighbour": r"out-of-bounds read.*block \(1, 0, 0\).*\n.*words.*in block \(0, 0, 0\)",
    "gone": r"use after its block's exit: read",
}


class NewerTargetsTest(ProgramTest):
    def test_they_run_on_both_engines(self):
        for engine in "warp", "thread":
            for program in CLUSTERS, PROGRAMS / "transform":
                with self.subTest(engine=engine, program=program.name):
                    self.anywarp("run", "--engine", engine, "--", program)

    def test_correct_ones_have_no_findings(self):
        for program in CLUSTERS, PROGRAMS / "transform":
            with self.subTest(program.name):
                self.anywarp("run", "--check", "--", program)

    def test_each_mistake_is_found(self):
        self.anywarp("run", "--check", "--", CLUSTERS, "none")
        for name, pattern in MISTAKES.items():
            with self.subTest(name):
                log = self.anywarp("run", "--check", "--", CLUSTERS, name, status=1)[1]
                self.assertRegex(log, pattern)
                self.assertIn("found 1 error and", log)


if __name__ == "__main__":
    unittest.main()
