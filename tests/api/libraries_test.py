"""The libraries as files: what they export and need, and the programs and page that go with them."""

import os
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

BUILD = Path(os.environ["BUILD_FOLDER"])
OURS = BUILD / "lib/anywarp"
WHEELS = Path(os.environ["WHEELS_ROOT"]) / "nvidia"
CUDA12 = Path(os.environ["CUDA12_ROOT"]) / "targets/x86_64-linux/lib"
CUDA13 = Path(os.environ["CUDA13_ROOT"]) / "targets/x86_64-linux/lib"
PTXAS = OURS / "toolkit/bin/ptxas"

# A sanitized library needs its runtime in Python, whose own leaks do not concern us.
SANITIZER_SETTINGS = f"LD_PRELOAD={os.environ['SANITIZER_RUNTIME']}", "ASAN_OPTIONS=detect_leaks=0"

# What NVIDIA's libraries export and no header declares.
PRIVATE = re.compile(
    r"cudbg|__nvrtc|__cudaGetProcAddress|__cudaRegister(HostVar|UnifiedTable)|lib"
    r"|InitializeInjection|cuptiActivityGetNvtxExtPayload"
)


def run(*command, **options):
    return subprocess.run(
        command, capture_output=True, text=True, timeout=60, check=False, **options
    )


def exports(library):
    listing = run("llvm-nm", "--dynamic", "--defined-only", library).stdout
    return {line.split()[-1] for line in listing.splitlines()}


class Exports(unittest.TestCase):
    def test_every_public_symbol_of_nvidias_is_there_with_its_version(self):
        for name, theirs in [
            ("libcudart.so.11.0", WHEELS / "cuda_runtime/lib/libcudart.so.11.0"),
            ("libcudart.so.12", CUDA12 / "libcudart.so.12"),
            ("libcudart.so.13", CUDA13 / "libcudart.so.13"),
            ("libcuda.so.1", CUDA12 / "stubs/libcuda.so"),
            ("libcuda.so.1", CUDA13 / "stubs/libcuda.so"),
            ("libcupti.so.12", WHEELS / "cuda_cupti/lib/libcupti.so.12"),
            ("libcupti.so.13", WHEELS / "cu13/lib/libcupti.so.13"),
            ("libnvrtc.so.13", CUDA13 / "libnvrtc.so.13"),
        ]:
            with self.subTest(theirs):
                wanted = {symbol for symbol in exports(theirs) if not PRIVATE.match(symbol)}
                self.assertGreater(len(wanted), 20)
                self.assertEqual(wanted - exports(OURS / name), set())

    def test_nothing_else_is_exported_and_no_cxx_library_is_needed(self):
        libraries = [
            *OURS.glob("libcu*.so.*"),
            *OURS.glob("libnv*.so.*"),
            OURS / "libanywarp.so",
            OURS / "libanywarp-math.so",
        ]
        for library in libraries:
            with self.subTest(library.name):
                foreign = [
                    s
                    for s in exports(library)
                    if not re.match(r"(__)?(cu|nv)|anywarp_|fftwf?_.*@libcufftw", s)
                ]
                self.assertEqual(foreign, [])
                needed = run("llvm-readelf", "--needed-libs", library).stdout
                self.assertIn("libc.so.6", needed)
                self.assertNotRegex(needed, "stdc|gcc_s|zstd|lz4|LLVM|openblas|fortran")

    def test_the_coverage_pages_are_current(self):
        for name in ("generated/coverage.md", "math/generated/math-coverage.md"):
            generated = BUILD / "src/api" / name
            page = Path(__file__).resolve().parents[2] / "docs" / generated.name
            self.assertTrue(
                page.read_text() == generated.read_text(), "run ./dev build update_coverage"
            )


class CuptiNames(unittest.TestCase):
    """NVIDIA's library answers these without a GPU."""

    QUERIES = (
        "import ctypes, sys\n"
        "cupti, version, text = ctypes.CDLL(sys.argv[1]), ctypes.c_uint(), ctypes.c_char_p()\n"
        "print(cupti.cuptiGetVersion(ctypes.byref(version)), version.value)\n"
        "for result in [*range(36), *range(38, 42), 998, 999]:\n"
        "    print(cupti.cuptiGetResultString(result, ctypes.byref(text)) or text.value)\n"
        "for domain, function in (1, 307), (1, 652), (2, 41), (2, 211), (2, 311), (2, 9999):\n"
        "    print(cupti.cuptiGetCallbackName(domain, function, ctypes.byref(text)) or text.value)\n"
    )

    def test_versions_results_and_functions_are_nvidias(self):
        for theirs in WHEELS / "cuda_cupti/lib/libcupti.so.12", WHEELS / "cu13/lib/libcupti.so.13":
            python = [sys.executable, "-c", self.QUERIES]
            wanted = run(*python, theirs).stdout.splitlines()
            self.assertEqual(len(wanted), 49)
            ours = run("env", *SANITIZER_SETTINGS, *python, OURS / theirs.name)
            self.assertEqual(ours.stdout.splitlines(), wanted)


class Forwarding(unittest.TestCase):
    VERSION = (
        "import ctypes, sys\n"
        "major, minor = ctypes.c_int(), ctypes.c_int()\n"
        "nvrtc = ctypes.CDLL(sys.argv[1])\n"
        "status = nvrtc.nvrtcVersion(ctypes.byref(major), ctypes.byref(minor))\n"
        "print(hasattr(nvrtc, 'anywarp_library_request'), status, major.value)\n"
    )

    def open_under_anywarp(self, path, *variables):
        python = [sys.executable, "-c", self.VERSION, path]
        return run(
            BUILD / "bin/anywarp", "run", "--", "env", *SANITIZER_SETTINGS, *variables, *python
        )

    def test_nvrtc_is_the_copy_that_the_program_opened_by_its_path(self):
        with tempfile.TemporaryDirectory(prefix="wheel é ") as folder:
            path = Path(folder, "libnvrtc-0123abcd.so.12")
            self.assertIn("cannot open shared object", self.open_under_anywarp(path).stderr)
            # No search for a version 12 could find this.
            path.symlink_to(CUDA13 / "libnvrtc.so.13")
            self.assertEqual(self.open_under_anywarp(path).stdout, "True 0 13\n")

    def test_nvrtc_is_found_where_the_dynamic_loader_finds_it_and_nowhere_else(self):
        name = "libnvrtc-0123abcd.so.12"
        self.assertIn("cannot open shared object", self.open_under_anywarp(name).stderr)
        with tempfile.TemporaryDirectory(prefix="wheel é ") as folder:
            Path(folder, name).symlink_to(CUDA13 / "libnvrtc.so.13")
            found = self.open_under_anywarp(name, f"LD_LIBRARY_PATH=/nowhere:{folder}")
            self.assertEqual((found.stdout, found.stderr), ("True 0 13\n", ""))


class Ptxas(unittest.TestCase):
    def test_its_version_is_what_xla_and_triton_look_for(self):
        self.assertRegex(run(PTXAS, "--version").stdout, r"release 12\.9, V12\.9\.\d+")

    def test_it_passes_ptx_through(self):
        with tempfile.TemporaryDirectory(prefix="ptxas é ") as folder:
            source, output = Path(folder, "in.ptx"), Path(folder, "out.o")
            source.write_text(".version 8.0\n")
            for options in (["-arch=sm_80", "-v"], ["--gpu-name", "sm_80", "--opt-level", "0"]):
                output.unlink(missing_ok=True)
                self.assertEqual(run(PTXAS, *options, source, "-o", output).returncode, 0)
                self.assertEqual(output.read_bytes(), b".version 8.0\n\0")

    def test_it_names_a_bad_input(self):
        result = run(PTXAS, "no such.ptx", "-o", os.devnull)
        self.assertEqual(result.returncode, 1)
        self.assertIn("no such.ptx: it cannot be read", result.stderr)


if __name__ == "__main__":
    unittest.main()
