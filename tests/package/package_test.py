import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from harness import BUILD, TOUR, ProgramTest

PACKAGE = Path(__file__).parents[2] / "tools/package/package.py"
GLIBC = r"lib(c|m|dl|pthread|resolv|rt)\.so\.\d|ld-linux.*"


def run(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def expect_only_glibc(test, folder):
    files = [path for path in folder.rglob("*") if path.is_file()]
    own = {path.name for path in files}
    for path in (path for path in files if path.read_bytes().startswith(b"\x7fELF")):
        entries = re.findall(r"\((\w+)\).*\[(.*)\]", run("llvm-readelf", "--dynamic", path))
        for kind, value in entries:
            if kind == "NEEDED":
                test.assertTrue(value in own or re.fullmatch(GLIBC, value), (path, value))
            elif kind.endswith("PATH"):
                test.assertRegex(value, r"^\$ORIGIN[^:]*$", path)


class PackageTest(ProgramTest):
    @classmethod
    def setUpClass(cls):
        folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        made = run(sys.executable, "-B", PACKAGE, "--build", BUILD, "--output", folder)
        tarball, cls.wheel = made.splitlines()
        run("tar", "-xf", tarball, "-C", folder)
        cls.prefix = next(folder.glob("anywarp-*/")).rename(folder / "ça va")

    def expect_working(self, prefix):
        command = prefix / "bin/anywarp"
        self.tour(command=command)
        self.assertIn("ok       cpu: NCCL", self.anywarp("doctor", command=command)[0])
        on_card = ("gfx1100", command, "devices", "--device", "amd")
        output, _ = self.anywarp(*on_card, command=BUILD / "simulator/simulate")
        self.assertIn("(amd; gfx1100; ROCr", output)
        self.assertIn("GPU 0: ", run(prefix / "lib/anywarp/bin/nvidia-smi", "-L"))
        notices = (prefix / "share/anywarp/THIRD-PARTY-NOTICES.txt").read_text()
        self.assertIn("LLVM", notices)
        self.assertIn("Copyright (c) 2008, Frances Y. Kuo and Stephen Joe", notices)

    def test_the_tarball_works_anywhere(self):
        self.expect_working(self.prefix)

    def test_the_wheel_works_in_a_fresh_venv(self):
        venv = self.home / "venv"
        run(sys.executable, "-m", "venv", venv)
        run(venv / "bin/python", "-m", "pip", "install", "--quiet", "--no-index", self.wheel)
        self.expect_working(venv)

    def test_it_needs_nothing_but_glibc(self):
        expect_only_glibc(self, self.prefix)

    def test_it_holds_nothing_of_the_toolkit(self):
        for path in self.prefix.rglob("*"):
            self.assertFalse(path.is_symlink() and "/" in os.readlink(path), path)
            if path.is_file():
                # The static runtime's internal symbols all start so.
                self.assertNotIn(b"libcudart_static_", path.read_bytes(), path)
                self.assertNotIn(path.suffix, (".h", ".a", ".bc"))

    def test_one_line_of_cmake_runs_a_suite(self):
        (self.home / "main.c").write_text(
            "#include <unistd.h>\nint main(int n, char** a) { return execv(a[1], a + 1); }"
        )
        (self.home / "CMakeLists.txt").write_text(f"""
            cmake_minimum_required(VERSION 3.18)
            project(user C)
            find_package(anywarp REQUIRED)
            enable_testing()
            add_executable(start main.c)
            add_test(NAME tour COMMAND start "{TOUR}")
        """)
        path = f"{self.prefix}/bin:{os.environ['PATH']}"
        options = {"cwd": self.home, "env": self.variables | {"PATH": path}}
        run("cmake", "-GNinja", f"-DCMAKE_C_COMPILER={shutil.which('clang')}", ".", **options)
        run("cmake", "--build", ".", **options)
        self.assertIn("100% tests passed", run("ctest", **options))


if __name__ == "__main__":
    unittest.main()
