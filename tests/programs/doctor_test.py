import shutil
import unittest

from harness import BUILD, ProgramTest


class DoctorTest(ProgramTest):
    def test_a_sound_installation(self):
        output, _ = self.anywarp("doctor", NCCL_DEBUG="x")
        self.assertNotIn("FAILED", output)
        for phrase in "glibc", "NCCL_DEBUG=x", "ok       cpu: cuBLAS", "ok       cpu: NCCL":
            self.assertIn(phrase, output)

    def test_a_cache_that_cannot_be_written(self):
        (self.home / "file").touch()
        output, _ = self.anywarp("doctor", "--cache-dir=file/cache", status=1)
        self.assertRegex(output, "FAILED   the cache can be written\n.*Not a directory")

    def test_a_broken_compiler_is_found_by_running_it(self):
        for folder in "bin", "lib":
            shutil.copytree(BUILD / folder, self.home / folder, symlinks=True)
        self.write_program("lib/anywarp/anywarp-compile", b"#!/bin/sh\n")
        (self.home / "lib/anywarp/libcudart.so.12").unlink()
        output, _ = self.anywarp("doctor", command=self.home / "bin/anywarp", status=1)
        self.assertIn("cannot read libcudart.so.12", output)
        self.assertRegex(output, "FAILED   cpu: kernels on the warp engine\n.*compiler crashed")


if __name__ == "__main__":
    unittest.main()
