import re
import shutil
import signal
import unittest
from pathlib import Path

from harness import BUILD, SANITIZER, TOUR, TOUR_OUTPUT, ProgramTest

SOURCE = """#include <cstdio>
#include "answer.h"
__global__ void speak() { printf("%d\\n", kAnswer); }
int main(int, char** argv) { speak<<<1, 1>>>(); cudaDeviceSynchronize(); puts(argv[1]); return 3; }
"""


class CommandTest(ProgramTest):
    def test_version_and_help(self):
        self.assertRegex(self.anywarp("--version")[0], r"^anywarp \d+\.\d+\.\d+\n$")
        for arguments in ["-h"], ["help"], ["run", "--help"], ["inspect", "-h"]:
            self.assertEqual(self.anywarp(*arguments), self.anywarp("--help"))
        self.assertIn("Usage:", self.anywarp(status=2)[1])

    def test_every_option_is_documented(self):
        page = (Path(__file__).parents[2] / "docs/settings.md").read_text()
        options = re.findall(r"(--[\w-]+) \S* +(ANYWARP_\w+)", self.anywarp("--help")[0])
        self.assertGreater(len(options), 10)
        for option, variable in options:
            self.assertIn(f"| `{option}` | `{variable}` |", page)

    def test_options_override_variables(self):
        output, _ = self.anywarp("devices", "--threads=3", ANYWARP_THREADS="x", ANYWARP_DEVICES="2")
        self.assertRegex(output, r"^0: .*cpu; 3 threads.*\n1: .*\n$")

    def test_mistakes_are_named(self):
        for arguments, status, phrase in [
            (["fly"], 2, "unknown command 'fly'"),
            (["run"], 2, "name a program"),
            (["run", "--fast", "true"], 2, "unknown option '--fast'"),
            (["run", "--threads"], 2, "--threads: 1 required value missing"),
            (["run", "--threads", "", "true"], 2, "'--threads' needs a value"),
            (["run", "--check=0", "true"], 2, "check"),
            (["run", "--json", "true"], 2, "unknown option '--json'"),
            (["--threads", "2", "run", "true"], 2, "unknown command '--threads'"),
            (["inspect", "--json"], 2, "PATH is required"),
            (["inspect", "a", "b"], 2, "not expected: b"),
            (["devices", "cache"], 2, "not expected: cache"),
            (["cache", "burn"], 2, "but not 'burn'"),
            (["precompile", "--block", "[8,8]", "/bin/true"], 2, "'[8,8]' is not a block size"),
            (["run", "--threads", "0", "true"], 2, "ANYWARP_THREADS is '0'"),
            (["run", "--device", "gpu", "true"], 2, "auto, cpu"),
            (["run", "./missing"], 127, "cannot run ./missing"),
            (["run", "/etc/passwd"], 126, "Permission denied"),
            (["run", "missing.cu"], 125, "cannot read missing.cu"),
        ]:
            with self.subTest(arguments):
                self.assertIn(phrase, self.anywarp(*arguments, status=status)[1])

    def test_arguments_streams_and_status_pass_through(self):
        script = 'cat; printf "<%s>" "$@" >&2; exit 7'
        result = self.anywarp(
            "run", "sh", "-c", script, "sh", "--threads", "", "a b", status=7, given="in"
        )
        self.assertEqual(result, ("in", "<--threads><><a b>"))

    def test_nothing_after_the_programs_name_is_read(self):
        words = ["--", "-h", "--version", "--trace=", "", "[a,b]", "[[aa]]", "{}", "++", "devices"]
        for separator in [], ["--"]:
            output, _ = self.anywarp("run", "--threads=2", *separator, "printf", "<%s>", *words)
            self.assertEqual(output, "".join(f"<{word}>" for word in words))

    def test_a_program_may_be_named_as_a_command_or_an_option(self):
        for name, separator in ("devices", []), ("[a,b]", []), ("--check", ["--"]):
            (self.home / name).write_text("#!/bin/sh\necho ran\n")
            (self.home / name).chmod(0o755)
            output, _ = self.anywarp("run", *separator, name, PATH=str(self.home))
            self.assertEqual(output, "ran\n")

    def test_the_last_value_of_an_option_reaches_its_variable_whole(self):
        for value in "[a,b]", "a=b c", "{}", "--check", "devices":
            for option in ["--nvcc", value], [f"--nvcc={value}"]:
                output, _ = self.anywarp("run", "--nvcc=x", *option, "printenv", "ANYWARP_NVCC")
                self.assertEqual(output, value + "\n")

    def test_an_empty_value_does_not_take_the_programs_name(self):
        (self.home / "program").write_text("precious")
        _, errors = self.anywarp("run", "--trace=", "program", "true", status=2)
        self.assertIn("'--trace=' needs a value", errors)
        self.assertEqual((self.home / "program").read_text(), "precious")

    def test_signals_reach_the_program(self):
        process = self.start("run", "sh", "-c", "echo ready; read line")
        process.stdout.readline()
        process.terminate()
        self.finish(process, status=-signal.SIGTERM)

    def test_children_and_nested_runs_are_covered(self):
        output, _ = self.anywarp(
            "run", "sh", "-c", '"$0" && "$1" run "$0"', TOUR, BUILD / "bin/anywarp"
        )
        self.assertEqual(output, 2 * TOUR_OUTPUT)

    def test_a_program_started_through_its_interpreter(self):
        output, _ = self.anywarp("run", "/lib64/ld-linux-x86-64.so.2", TOUR)
        self.assertEqual(output, TOUR_OUTPUT)

    def test_closed_standard_streams(self):
        self.anywarp("run", "sh", "-c", '"$0" <&- >&- 2>&-', TOUR)

    @unittest.skipIf(SANITIZER, "sanitizers reserve terabytes")
    def test_limited_address_space(self):
        output, _ = self.anywarp(
            "run", "--threads", "2", "sh", "-c", 'ulimit -v 4000000; "$0"', TOUR
        )
        self.assertEqual(output, TOUR_OUTPUT)

    def test_a_copy_in_a_path_with_spaces_runs_through_a_link(self):
        for folder in "bin", "lib":
            shutil.copytree(BUILD / folder, self.home / "my copy" / folder, symlinks=True)
        (self.home / "link").symlink_to("my copy/bin/anywarp")
        self.tour(command=self.home / "link", program=shutil.copy(TOUR, self.home / "a tour"))

    def test_a_source_file_as_windows_saves_it_under_an_awkward_name(self):
        name = "it's $(touch made) `é`.CU"
        (self.home / "answer.h").write_text("constexpr int kAnswer = 42;\n")
        (self.home / name).write_text(SOURCE, encoding="utf-8-sig", newline="\r\n")
        self.assertEqual(self.anywarp("run", name, "-x", status=3), ("42\n-x\n", ""))
        self.assertFalse((self.home / "made").exists())

    def test_a_source_file_that_cannot_be_built(self):
        (self.home / "bad.cu").write_text("\nint main() { return missing; }\n")
        self.assertIn("bad.cu(2)", self.anywarp("run", "bad.cu", status=125)[1])
        self.assertIn(
            "cannot run /none", self.anywarp("run", "--nvcc", "/none", "bad.cu", status=125)[1]
        )
        (self.home / "wide.cu").write_text(SOURCE, encoding="utf-16")
        self.assertIn("UTF-16", self.anywarp("run", "wide.cu", status=125)[1])


if __name__ == "__main__":
    unittest.main()
