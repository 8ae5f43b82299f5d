import re
import shutil
import signal
import unittest
from pathlib import Path

from harness import ANYWARP, PROGRAMS, TOUR_OUTPUT, ProgramTest

SOURCE = Path(__file__).parent / "cuda/planted.cu"
PLANTED = PROGRAMS / "planted"
BUGS = {
    name: (number, mark[2])
    for number, line in enumerate(SOURCE.read_text().splitlines(), 1)
    if (mark := re.search(r"[;{]  // ([\w, -]+): (.*)", line))
    for name in mark[1].split(", ")
}
ON_THE_HOST = ("leak", "double-free")


class CheckTest(ProgramTest):
    def check(self, *command, status=0, **variables):
        return self.anywarp("run", "--check", "--", *command, status=status, **variables)[1]

    def test_each_planted_bug_is_found_at_its_line(self):
        self.assertEqual({*BUGS, "none"}, set(re.findall(r'\{"([\w-]+)",', SOURCE.read_text())))
        for name, (line, phrase) in BUGS.items():
            with self.subTest(name):
                log = self.check(PLANTED, name, status=int(name != "leak"))
                place = rf"planted\.cu:{line}\n"
                if name in ON_THE_HOST:
                    self.assertRegex(log, rf"{phrase}.*\n.* at .*{place}")
                else:
                    where = r"in kernel \w+\(.*\), block \(\d, 0, 0\), thread \(\d+, 0, 0\)"
                    self.assertRegex(log, rf"^anywarp: .*{phrase}.* {where}, at .*{place}")
                    self.assertIn("found 1 error and", log)

    def test_a_debug_build_shows_them_too(self):
        # The header's own assertion comes first for that copy.
        for name in BUGS.keys() - {*ON_THE_HOST, "misaligned-copy"}:
            with self.subTest(name):
                log = self.check(PROGRAMS / "planted_debug", name, status=1)
                self.assertIn(BUGS[name][1], log)

    def test_a_report_names_the_thread_and_the_memory(self):
        log = self.check(PLANTED, "write-past-end", status=1)
        self.assertIn("block (1, 0, 0), thread (36, 0, 0)", log)
        self.assertIn("0 bytes past the end of an allocation of 400 bytes", log)
        self.assertIn("allocated in fresh(int)", log)

    def test_a_far_access_is_traced_to_its_allocation(self):
        log = self.check(PLANTED, "into-a-neighbour", status=1)
        self.assertIn(f"{(4 << 20) - 400} bytes past the end of an allocation of 400 bytes", log)

    def test_correct_programs_have_no_findings(self):
        for name in "planted", "innocent", "innocent_debug", "thrust":
            with self.subTest(name):
                self.assertEqual(self.check(PROGRAMS / name, "none"), "")

    def test_leaks_alone_do_not_fail_the_other_programs(self):
        for name in "tour_12_static_rdc", "tour_debug", "nested_launches_13":
            with self.subTest(name):
                self.check(PROGRAMS / name)
        self.assertEqual(self.anywarp("run", "--check", PROGRAMS / "tour_debug")[0], TOUR_OUTPUT)

    def test_of_all_texture_accesses_only_one_that_faults_is_a_finding(self):
        log = self.check(PROGRAMS / "textures", status=1)
        self.assertIn("outside a surface", log)
        self.assertIn("found 1 error", log)

    def test_a_finding_in_a_child_fails_the_command(self):
        self.check("sh", "-c", '"$0" freed; true', PLANTED, status=1)
        self.check("sh", "-c", '"$0" run "$1" freed; true', ANYWARP, PLANTED, status=1)

    def test_the_programs_own_failure_comes_first(self):
        self.check("sh", "-c", '"$0" freed; exit 7', PLANTED, status=7)
        # A preloaded sanitizer would catch the signal.
        self.check("sh", "-c", "kill -SEGV $$", status=-signal.SIGSEGV, LD_PRELOAD="")

    def test_signals_reach_the_program(self):
        script = "trap 'exit 9' TERM; echo ready; while :; do sleep 0.05; done"
        process = self.start("run", "--check", "sh", "-c", script)
        process.stdout.readline()
        process.terminate()
        self.finish(process, status=9)

    def test_a_source_file_gets_lines_under_any_name(self):
        text = "__global__ void k(int* p) {\n  *p = 1;\n}\nint main() { k<<<1, 1>>>(nullptr);\n"
        path = self.home / "ça va.cu"
        path.write_text(text + "cudaDeviceSynchronize(); }", "utf-8-sig", newline="\r\n")
        self.assertIn(f"at {path}:2\n", self.check(path.name, status=1))

    def test_it_needs_the_cpu(self):
        log = self.anywarp("run", "--check", "--device=vulkan", "true", status=2)[1]
        self.assertIn("--check needs the CPU", log)

    def test_kernels_on_the_thread_engine_have_line_tables(self):
        self.anywarp("run", "--engine=thread", PLANTED, "write-after-write")
        (entry,) = self.cache.glob("*.kernel")
        command = shutil.which("llvm-dwarfdump")
        table = self.finish(self.start("--debug-line", entry, command=command))[0]
        self.assertIn("planted.cu", table)
        self.assertRegex(table, rf"0x\w+ +{BUGS['write-after-write'][0]} .*is_stmt")


if __name__ == "__main__":
    unittest.main()
