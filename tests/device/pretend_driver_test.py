"""The real command and CUDA driver API, linked with one more row in the table of drivers."""

import sys
import unittest

from harness import BUILD, ProgramTest

PRETENDED = BUILD / "tests/device/pretended/bin/anywarp"

COPIES = """
from ctypes import CDLL, byref, c_size_t, c_uint64, c_void_p, create_string_buffer

cuda = CDLL("libcuda.so.1")
context, first, second = c_void_p(), c_uint64(), c_uint64()
name, text = create_string_buffer(99), create_string_buffer(b"there and back")
size = c_size_t(len(text))
assert cuda.cuInit(0) == 0
assert cuda.cuDeviceGetName(name, len(name), 0) == 0
assert cuda.cuDevicePrimaryCtxRetain(byref(context), 0) == 0
assert cuda.cuCtxSetCurrent(context) == 0
assert cuda.cuMemAlloc_v2(byref(first), size) == 0
assert cuda.cuMemAlloc_v2(byref(second), size) == 0
assert cuda.cuMemcpyHtoD_v2(first, text, size) == 0
assert cuda.cuMemcpyDtoD_v2(second, first, size) == 0
assert cuda.cuMemsetD8_v2(second, ord("w"), c_size_t(1)) == 0
assert cuda.cuMemcpyDtoH_v2(text, second, size) == 0
print(name.value.decode(), text.value.decode(), sep=": ")
"""

LISTING = """
Pretend:
  pretend:0: Forgetful GPU (version 1; 384 MiB)
    unusable: in the self-test, it lost a copy
  pretend:1: Crashing GPU (version 1; 256 MiB)
    unusable: in the self-test, the Pretend driver crashed, or hung
  pretend:2: Sound GPU (version 1; 128 MiB)
    copies and fills
    runs no kernels
"""


class PretendDriverTest(ProgramTest):
    def pretended(self, *arguments, status=0):
        # No real GPU of this machine's may take part.
        process = self.start(*arguments, command=PRETENDED, ANYWARP_VULKAN_LOADER="/missing")
        return self.finish(process, status)

    def test_devices_lists_them_and_auto_takes_the_one_that_works(self):
        output, _ = self.pretended("devices", "--device", "auto")
        self.assertRegex(output, r"^0: Sound GPU \(pretend; version 1; 128 MiB; ")
        self.assertIn(LISTING, output)

    def test_a_program_copies_on_it(self):
        for device in "pretend", "pretend:2", "auto":
            with self.subTest(device):
                output, log = self.pretended(
                    "run", "--device", device, "--log", "info", sys.executable, "-c", COPIES
                )
                self.assertEqual(output, "Sound GPU: where and back\n")
                self.assertIn("running on Sound GPU, through Pretend; runs no kernels", log)

    def test_only_auto_says_by_default_which_device_it_took(self):
        for device, line in (
            ("auto", "anywarp: running on Sound GPU, through Pretend\n"),
            ("pretend", ""),
        ):
            _, log = self.pretended("run", "--device", device, sys.executable, "-c", COPIES)
            self.assertEqual(log, line)

    def test_a_bad_request_is_refused_before_the_program_starts(self):
        for options, phrase in [
            (["--device=pretend:0"], "Forgetful GPU: in the self-test, it lost a copy."),
            (["--device=pretend:3"], "there is no such device"),
            (["--device=pretend:"], ", pretend, pretend:N."),
            (["--device=pretend", "--check"], "--check needs the CPU"),
        ]:
            with self.subTest(options):
                _, log = self.pretended("run", *options, "true", status=2)
                self.assertIn(phrase, log)

    def test_the_help_offers_it_but_not_the_products(self):
        self.assertIn("pretend or pretend:N", self.pretended("--help")[0])
        self.assertNotIn("pretend", self.anywarp("--help")[0])


if __name__ == "__main__":
    unittest.main()
