"""What the launcher and the loader do for published clients, tried on stand-ins for those."""

import os
import pty
import shlex
import subprocess
import sys
import unittest

from harness import ANYWARP, BUILD, INHERITED, ProgramTest

LIBRARIES = BUILD.resolve() / "lib/anywarp"


class ClientsTest(ProgramTest):
    def variables_under(self, **variables):
        output, _ = self.anywarp("run", "env", "-0", **variables)
        return dict(entry.split("=", 1) for entry in output.split("\0") if entry)

    def python(self, code):
        return self.anywarp("run", "--", sys.executable, "-c", code)

    def library(self, name, source):
        self.write_program("source.c", source.encode())
        command = ["clang", "-shared", "-fPIC", "-O0", "source.c", "-o", name]
        subprocess.run(command, cwd=self.home, check=True)

    def test_variables_are_set_unless_the_user_has(self):
        found = self.variables_under(CUPY_COMPILE_WITH_PTX="0")
        self.assertEqual(found["CUPY_COMPILE_WITH_PTX"], "0")
        self.assertTrue(os.access(found["TRITON_PTXAS_PATH"], os.X_OK))
        self.assertEqual(found["TRITON_CACHE_DIR"], str(self.cache / "clients/triton"))

    def test_flags_are_added_once_to_those_of_the_user(self):
        flags = self.variables_under(XLA_FLAGS="--xla_gpu_autotune_level=4")["XLA_FLAGS"]
        expected = [
            "--xla_gpu_autotune_level=4",
            f"--xla_gpu_cuda_data_dir={LIBRARIES}/toolkit",
            "--xla_gpu_enable_triton_gemm=false",
        ]
        self.assertEqual(sorted(shlex.split(flags)), expected)
        self.assertEqual(self.variables_under(XLA_FLAGS=flags)["XLA_FLAGS"], flags)
        self.assertEqual(self.variables_under(XLA_FLAGS="flags.txt")["XLA_FLAGS"], "flags.txt")

    def test_scripts_find_nvidia_smi(self):
        self.assertRegex(self.anywarp("run", "sh", "-c", "nvidia-smi -L")[0], r"GPU 0: .* \(UUID")
        path = self.variables_under()["PATH"]
        self.assertEqual(path, f"{LIBRARIES}/bin:/usr/bin:/bin")
        self.assertEqual(self.variables_under(PATH=path)["PATH"], path)

    def test_cuda_11s_runtime_is_replaced_under_any_of_its_names(self):
        for name in (
            "libcudart.so.11.0",
            "/wheel/libcudart-d0da41ae.so.11.0",
            "libcudart.so.11.8.89",
        ):
            output, _ = self.python(
                "from ctypes import *; version = c_int();"
                f"CDLL('{name}').cudaRuntimeGetVersion(byref(version)); print(version.value)"
            )
            self.assertEqual(output, "11080\n")

    def test_vllm_finds_a_plugin_that_pip_does_not_list(self):
        path = self.variables_under(PYTHONPATH="mine")["PYTHONPATH"]
        self.assertTrue(path.startswith("mine:"))
        self.assertEqual(self.variables_under(PYTHONPATH=path)["PYTHONPATH"], path)
        self.assertNotIn(":", self.variables_under(PYTHONPATH="")["PYTHONPATH"])
        output, _ = self.python(
            "from importlib.metadata import entry_points\n"
            "print(*(each.load()() for each in entry_points(group='vllm.platform_plugins')))"
        )
        self.assertEqual(output, "anywarp_vllm_platform.AnywarpPlatform\n")
        packages, errors = self.anywarp("run", "--", sys.executable, "-m", "pip", "freeze")
        self.assertNotIn("anywarp", packages.replace(str(BUILD.parent), "") + errors)

    def test_the_plugin_of_jax_brings_a_device_file_to_its_own_process(self):
        self.library("xla_cuda_plugin.so", "int nothing;")
        output, _ = self.python(
            "import ctypes, os\n"
            "def look(): print(os.path.exists('/dev/nvidiactl'), os.path.exists('/dev/none'))\n"
            "look(); ctypes.CDLL('./xla_cuda_plugin.so'); look()\n"
            "print(os.system('test -e /dev/nvidiactl') == 0)"
        )
        real = os.path.exists("/dev/nvidiactl")
        self.assertEqual(output, f"{real} False\nTrue False\n{real}\n")

    def test_libraries_that_would_hang_refuse(self):
        for name, function, answer, phrase in [
            ("libcufile.so.0", "cuFileDriverOpen", 5007, "cuFile is not supported"),
        ]:
            body = "(int a, int b, int c) { return a * b + c; }"
            self.library(name, f"int {function}{body} int other{body}")
            calls = f"it.{function}(0, 0, 0), it.other(2, 3, 4)"
            output, errors = self.python(
                f"import ctypes; it = ctypes.CDLL('./{name}'); print({calls})"
            )
            self.assertEqual(output, f"{answer} 10\n")
            self.assertIn(phrase, errors)

    def test_a_log_is_told_only_of_a_longer_compilation_than_a_terminal(self):
        self.write_program("large.py", LARGE_KERNEL.encode())
        command = [ANYWARP, "run", "--cache-mib=0", "--", sys.executable, "large.py", "30000"]
        self.assertEqual(self.start(*command[1:]).communicate(), ("0\n", ""))
        _, log = self.start(*command[1:-1], "130000").communicate()
        self.assertRegex(log, r"\Aanywarp: compiling kernel 1,.*\n\Z")
        ours, theirs = pty.openpty()
        variables = self.variables | INHERITED
        subprocess.run(
            command, cwd=self.home, env=variables, stdout=theirs, stderr=theirs, check=True
        )
        self.assertIn(b"anywarp: compiling kernel 1", os.read(ours, 4096))
        os.close(ours)
        os.close(theirs)


LARGE_KERNEL = """
import sys
from ctypes import CDLL, byref, c_void_p
cuda, (context, module, kernel) = CDLL("libcuda.so.1"), (c_void_p() for _ in range(3))
body = b"add.u32 %r, %r, 1;" * int(sys.argv[1])
ptx = b".version 8.0 .target sm_80 .address_size 64 .entry k() { .reg .b32 %r;" + body + b"}"
cuda.cuInit(0)
cuda.cuDevicePrimaryCtxRetain(byref(context), 0)
cuda.cuCtxSetCurrent(context)
cuda.cuModuleLoadData(byref(module), ptx)
cuda.cuModuleGetFunction(byref(kernel), module, b"k")
print(cuda.cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, None, None, None))
"""

if __name__ == "__main__":
    unittest.main()
