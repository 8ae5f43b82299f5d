"""Static runtimes with no symbols. `./dev runtimes check` tries every release."""

import json
import os
import re
import shutil
import subprocess
import sys
import unittest
from pathlib import Path

from harness import BUILD, PROGRAMS, SANITIZER, TOUR, ProgramTest

ARCHIVE = Path(os.environ["CONDA_PREFIX"], "targets/x86_64-linux/lib/libcudart_static.a")
REFUSAL = "matches no release that anywarp knows"


def output_of(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def bytes_of(function, program):
    """Where it lies in the file."""
    symbols = output_of("llvm-nm", "--print-size", program)
    address, size = (
        int(n, 16) for n in re.search(rf"(\w+) (\w+) [Tt] {function}\n", symbols).groups()
    )
    sections = output_of("llvm-readelf", "--sections", program)
    base, offset = (int(n, 16) for n in re.search(r"\.text +\w+ +(\w+) (\w+)", sections).groups())
    return range(address - base + offset, address - base + offset + size)


def changed(contents, offset):
    return contents[:offset] + bytes([contents[offset] ^ 0x10]) + contents[offset + 1 :]


class StrippedTest(ProgramTest):
    def stripped(self, program, name="stripped"):
        output_of("llvm-strip", program, "-o", self.home / name)
        return self.home / name

    def of_unknown_release(self, program):
        """Also writes that release's archive. They differ from ours in code that never runs."""
        contents = self.stripped(program).read_bytes()
        offset = bytes_of("cudaFree", program).start
        output_of("llvm-ar", "x", f"--output={self.home}", ARCHIVE)
        member, archive = self.home / "cudart_static.o", ARCHIVE.read_bytes()
        start = archive.index(member.read_bytes()) + bytes_of("cudaFree", member).start
        self.write_program("their archive.a", changed(archive, start))
        return self.write_program("unknown", changed(contents, offset))

    def test_programs_run(self):
        for name in "tour_12_static", "tour_13_static", "tour_13_static_rdc", "tour_address":
            with self.subTest(name):
                if not (
                    SANITIZER and name == "tour_address"
                ):  # two runtimes cannot share a process
                    self.assertEqual(self.tour(program=self.stripped(PROGRAMS / name)), "")

    def test_a_library_that_is_opened_later(self):
        self.stripped(PROGRAMS / "plugin.so", "plugin é.so")
        code = "import ctypes; print(ctypes.CDLL('./plugin é.so').countedThreads())"
        self.assertEqual(self.anywarp("run", sys.executable, "-c", code), ("64000\n", ""))

    def test_one_changed_byte_anywhere_is_refused(self):
        program = PROGRAMS / "mistakes"
        contents = self.stripped(program).read_bytes()
        # A sanitizer's dlopen hides who asks for the driver, so the refusal comes a step later.
        error = "cudaErrorNotSupported" if SANITIZER else "cudaErrorInsufficientDriver"
        for function in "cudaDeviceReset", "cudaGraphCreate", "cudaProfilerStop":
            with self.subTest(function):
                offset = bytes_of(function, program).start
                damaged = self.write_program("damaged", changed(contents, offset))
                output, log = self.anywarp("run", damaged, "none")
                self.assertEqual(output.split(), [error] * 2)
                self.assertRegex(log, f"damaged holds a stripped .* {REFUSAL}.*--cudart")

    def test_an_unknown_one_is_refused_where_the_driver_is_loaded_already(self):
        program = PROGRAMS / "mistakes_with_driver"
        offset = bytes_of("cudaGraphCreate", program).start
        damaged = self.write_program(
            "damaged", changed(self.stripped(program).read_bytes(), offset)
        )
        output, log = self.anywarp("run", damaged, "none")
        self.assertEqual(output.split(), ["cudaErrorNotSupported"] * 2)
        self.assertIn(REFUSAL, log)

    def test_the_user_names_the_archive(self):
        program = self.of_unknown_release(TOUR)
        self.assertEqual(self.tour("--cudart", "their archive.a", program=program), "")

    def test_the_user_has_the_archive(self):
        program = self.of_unknown_release(TOUR)
        for folder, variables in [
            ("toolkit/lib64", {"CUDA_HOME": str(self.home / "toolkit")}),
            ("nvidia/cu13/lib", {}),
        ]:
            (self.home / folder).mkdir(parents=True)
            shutil.copy(self.home / "their archive.a", self.home / folder / ARCHIVE.name)
            self.assertEqual(self.tour(program=program, **variables), "")

    def test_a_function_that_is_newer_than_ours_is_refused_by_name(self):
        old, new = b"cudaGraphicsUnregisterResource\0", b"cudaTheFunctionOfALaterRelease\0"
        program = self.write_program(
            "newer", (PROGRAMS / "graphics").read_bytes().replace(old, new)
        )
        process = self.start("run", program)
        self.assertIn("cudaTheFunctionOfALaterRelease is not supported", process.communicate()[1])
        self.assertIn(
            "cudaTheFunctionOfALaterRelease", self.anywarp("inspect", program, status=1)[0]
        )

    def test_what_is_named_must_be_a_runtime(self):
        self.write_program("cut.a", ARCHIVE.read_bytes()[:100000])
        for name, phrase in ("gone.a", "is not there"), ("cut.a", "no static CUDA runtime"):
            self.assertIn(phrase, self.anywarp("run", "--cudart", name, "true", status=2)[1])

    def test_inspect_agrees(self):
        report = json.loads(self.anywarp("inspect", "--json", self.stripped(TOUR))[0])
        (file,) = report["files"]
        self.assertEqual(
            (report["verdict"], file["runtime"], file["cuda_version"]), ("runs", "stripped", 13)
        )
        graphics = self.stripped(PROGRAMS / "graphics")
        self.assertIn("GraphicsUnregister", self.anywarp("inspect", graphics, status=1)[0])
        unknown = self.of_unknown_release(TOUR)
        self.assertIn('"stripped-runtime"', self.anywarp("inspect", "--json", unknown, status=1)[0])
        self.anywarp("inspect", "--cudart", "their archive.a", unknown)

    def test_the_table_holds_only_facts(self):
        lines = (BUILD / "lib/anywarp/static-runtimes.txt").read_text().splitlines()
        self.assertLessEqual(len(lines), 3 * 256)  # the loader reads no more
        for index, form in enumerate([r"[\d.]+( \d+){5}", r"(\d+[a-z])+", r"(\w+ \d+ ?)+"]):
            self.assertTrue(all(re.fullmatch(form, line) for line in lines[index::3]), form)


if __name__ == "__main__":
    unittest.main()
