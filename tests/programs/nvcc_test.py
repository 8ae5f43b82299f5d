"""Under the launcher, nvcc's output carries PTX whatever was asked."""

import json
import os
import shutil
import subprocess
import sys
import unittest
from pathlib import Path

from harness import SANITIZER, ProgramTest

NVCC = Path(shutil.which("nvcc"))
OTHER_NVCC = Path(os.environ["CONDA_PREFIX"]).with_name("cuda12") / "bin/nvcc"
KERNEL = 'extern "C" __global__ void answer(int* out) { *out = 42; }'
PTX = """.version 8.0
.target sm_80
.address_size 64
.visible .entry answer(.param .u64 out) {
  .reg .b64 %rd;
  ld.param.u64 %rd, [out];
  st.u32 [%rd], 42;
  ret;
}
"""
LAUNCH = """
import sys
from ctypes import CDLL, byref, c_int, c_void_p, pointer
cuda, (context, module, kernel, out) = CDLL("libcuda.so.1"), (c_void_p() for _ in range(4))
cuda.cuInit(0)
cuda.cuDevicePrimaryCtxRetain(byref(context), 0)
cuda.cuCtxSetCurrent(context)
assert cuda.cuModuleLoad(byref(module), sys.argv[1].encode()) == 0
assert cuda.cuModuleLoadData(byref(module), open(sys.argv[1], "rb").read()) == 0
cuda.cuModuleGetFunction(byref(kernel), module, b"answer")
cuda.cuMemAllocHost_v2(byref(out), 4)
cuda.cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, None, pointer(pointer(out)), None)
cuda.cuCtxSynchronize()
print(c_int.from_address(out.value).value)
"""


class NvccTest(ProgramTest):
    def setUp(self):
        super().setUp()
        self.write_program("kernel.cu", KERNEL.encode())
        self.write_program("kernel.ptx", PTX.encode())
        self.variables["PATH"] = os.environ["PATH"]

    def nvcc(self, *arguments, nvcc=NVCC, status=0, given="", **variables):
        # nvcc's own programs crash under a sanitizer's runtime.
        plain = ["env", "-u", "LD_PRELOAD"] if SANITIZER else []
        host = ["-ccbin", NVCC.with_name("x86_64-conda-linux-gnu-g++")]
        command = "run", *plain, nvcc, *host, *arguments
        return self.anywarp(*command, status=status, given=given, **variables)

    def expect_working(self, image):
        self.assertEqual(self.anywarp("run", sys.executable, "-c", LAUNCH, image), ("42\n", ""))

    def test_machine_code_alone_is_asked_for(self):
        self.write_program("options", b"-gencode arch=compute_80,code=sm_86")
        for options in (
            ["-gencode", "arch=compute_80,code=sm_80", "kernel.cu"],
            ["-arch=native", "kernel.cu"],
            ["--options-file", "options", "kernel.ptx"],
            ["-arch=compute_80", "-code=sm_80,sm_86", "kernel.ptx"],
        ):
            with self.subTest(options):
                self.assertEqual(self.nvcc("--fatbin", *options, "-o", "out"), ("", ""))
                self.expect_working("out")

    def test_a_program_by_another_nvcc_under_another_name(self):
        source = (
            KERNEL
            + """
            int main() { int* p; cudaMallocHost(&p, 4); answer<<<1, 1>>>(p); cudaDeviceSynchronize(); return *p; }"""
        )
        (self.home / "tools").mkdir()
        script = f'#!/bin/sh\nexec "{OTHER_NVCC}" "$@"\n'
        compiler = self.write_program("tools/compile", script.encode())
        flags = "-gencode=arch=compute_80,code=sm_80"
        self.nvcc("-x", "cu", "-", nvcc=compiler, given=source, NVCC_APPEND_FLAGS=flags)
        self.anywarp("run", "./a.out", status=42)

    def test_a_cubin_stays_one(self):
        before = set(self.home.iterdir())
        self.assertEqual(self.nvcc("--cubin", "-arch=sm_80", "kernel.cu"), ("", ""))
        self.assertEqual(
            set(self.home.iterdir()) - before - {self.home / ".cache"}, {self.home / "kernel.cubin"}
        )
        self.expect_working("kernel.cubin")
        symbols = subprocess.check_output(["llvm-nm", self.home / "kernel.cubin"], text=True)
        self.assertIn(" T answer", symbols)
        report = json.loads(self.anywarp("inspect", "--json", "kernel.cubin")[0])
        self.assertEqual((report["verdict"], report["files"][0]["kernels"]), ("runs", 1))

    def test_nvidias_linker_takes_such_a_cubin(self):
        self.nvcc("--cubin", "-rdc=true", "-arch=sm_80", "kernel.ptx", "-o", "a part.cubin")
        self.nvcc("--device-link", "--cubin", "-arch=sm_80", "a part.cubin", "-o", "whole.cubin")
        self.expect_working("whole.cubin")

    def test_all_else_is_nvccs_own(self):
        self.assertIn("Cuda compilation tools", self.nvcc("--version")[0])
        log = self.nvcc("--no-such-option", "kernel.cu", status=1)[1]
        self.assertEqual(log.count("no-such-option"), 1)
        self.write_program("bad.ptx", PTX.replace("ret", "rot").encode())
        self.assertIn("rot", self.nvcc("--cubin", "-arch=sm_80", "bad.ptx", status=255)[1])
        self.assertFalse((self.home / "bad.cubin").exists())


if __name__ == "__main__":
    unittest.main()
