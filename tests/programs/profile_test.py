import itertools
import json
import re
import sys
import unittest

from harness import BUILD, PROGRAMS, ProgramTest

UNORDERED = PROGRAMS / "unordered"


class ProfileTest(ProgramTest):
    def table(self, *arguments, status=0):
        """Each row's count, time, compile time and engine, by its name."""
        log = self.anywarp("run", *arguments, status=status)[1]
        rows = re.findall(r"^ *(\d+) +(\S+) +\S+% +\S+ +(\S+)  (\S+) +(.*)$", log, re.MULTILINE)
        return {name: (int(n), float(t), float(c), engine) for n, t, c, engine, name in rows}

    def test_kernels_are_counted_and_timed(self):
        name = "addAtomically(float*, unsigned int)"
        count, time, compiling, engine = self.table("--profile", UNORDERED)[name]
        self.assertEqual((count, engine), (91, "warp"))
        self.assertGreater(min(time, compiling), 0)
        self.assertEqual(self.table("--profile", UNORDERED)[name][2], 0)
        self.assertEqual(self.table("--profile", "--engine=thread", UNORDERED)[name][3], "thread")

    def test_library_calls_have_their_own_names(self):
        trial = BUILD / "lib/anywarp/anywarp-trial"
        self.assertEqual(self.table("--profile", trial, "blas")["cublasSgemm"][::3], (1, "host"))

    def test_the_trace_holds_all_processes(self):
        script = '"$0" && cd / && "$0"; exit 3'
        table = self.table("--trace", 'a "trace".json', "sh", "-c", script, UNORDERED, status=3)
        events = json.loads((self.home / 'a "trace".json').read_text())["traceEvents"]
        spans = [event for event in events if event["ph"] == "X" and event["cat"] != "compile"]
        self.assertEqual(len(spans), table["total"][0])
        self.assertEqual(len({span["pid"] for span in spans}), 2)
        spans.sort(key=lambda span: (span["tid"], span["ts"]))
        for one, other in itertools.pairwise(spans):
            if one["tid"] == other["tid"]:
                self.assertLessEqual(one["ts"] + one["dur"], other["ts"] + 0.001)

    def test_a_program_without_kernels(self):
        log = self.anywarp("run", "--trace=empty.json", sys.executable, "-c", "")[1]
        self.assertIn("no kernel or library call ran", log)
        self.assertEqual(json.loads((self.home / "empty.json").read_text()), {"traceEvents": []})

    def test_a_bad_path_is_reported_before_the_run(self):
        output, log = self.anywarp("run", "--trace=no/such.json", "echo", "ran", status=125)
        self.assertEqual(output, "")
        self.assertIn("cannot write the trace to no/such.json", log)


if __name__ == "__main__":
    unittest.main()
