"""Bad input gets a clear error, and the program lives to read it."""

import unittest

from harness import PROGRAMS, ProgramTest

MISTAKES = PROGRAMS / "mistakes"
FATBIN_MAGIC = bytes.fromhex("50ed55ba01001000")
ZSTD_MAGIC = bytes.fromhex("28b52ffd")
STORE = "store(int*)"


class BadInputTest(ProgramTest):
    def expect(self, mistake, first, then, *phrases, program=MISTAKES, **variables):
        """`first` is the mistake's error, and `then` that of a sound launch after it."""
        output, log = self.anywarp("run", program, mistake, **variables)
        self.assertEqual(output.split(), [f"cuda{first}", f"cuda{then or first}"], log)
        for phrase in phrases:
            self.assertIn(phrase, log)

    def test_unmapped_address(self):
        for engine in "warp", "thread":
            self.expect(
                "address", "ErrorIllegalAddress", None, STORE, "0x1000", ANYWARP_ENGINE=engine
            )

    def test_endless_recursion(self):
        self.expect("recursion", "ErrorIllegalAddress", None, "recurse", "overflowed the stack")

    def test_failed_assertion(self):
        self.expect("assertion", "ErrorAssert", None, "thread: [39,0,0] Assertion `threadIdx.x <")

    def test_bad_shape(self):
        self.expect("shape", "ErrorInvalidConfiguration", "Success", STORE, "2048x1x1")

    def test_exhausted_memory(self):
        self.expect("memory", "ErrorMemoryAllocation", "Success", "cannot allocate")

    def test_unsupported_instruction(self):
        phrases = "synchronizeWarpGroup", "PTX line", "wgmma"
        self.expect("instruction", "ErrorNotSupported", "Success", *phrases)

    def test_no_ptx(self):
        program = PROGRAMS / "mistakes_without_ptx"
        self.expect("none", "ErrorNoKernelImageForDevice", None, "PTX", "compute_", program=program)

    def test_damaged_fatbin(self):
        original = MISTAKES.read_bytes()
        start = original.rindex(FATBIN_MAGIC)
        damages = {
            "magic": (0, b"\0\0\0\0"),
            "cut": (8, (200).to_bytes(8, "little")),
            "entry size": (24, b"\xff" * 8),
            "payload": (original.index(ZSTD_MAGIC, start) - start, bytes(20)),
        }
        for name, (offset, noise) in damages.items():
            with self.subTest(name):
                damaged = bytearray(original)
                damaged[start + offset : start + offset + len(noise)] = noise
                program = self.write_program("damaged", damaged)
                self.expect("none", "ErrorInvalidKernelImage", None, "damaged", program=program)

    def test_a_crash_of_the_compiler_fails_one_kernel(self):
        real = PROGRAMS.parent.parent / "lib/anywarp/anywarp-compile"
        script = f'#!/bin/sh\nmkdir crashed && kill -SEGV $$\nexec "{real}" "$@"\n'
        compiler = str(self.write_program("compiler", script.encode()))
        phrases = "insist(int)", "compiler crashed"
        self.expect("assertion", "ErrorInvalidPtx", "Success", *phrases, ANYWARP_COMPILER=compiler)

    def test_missing_compiler(self):
        phrase = "cannot start /missing"
        self.expect("none", "ErrorInvalidPtx", None, phrase, ANYWARP_COMPILER="/missing")


if __name__ == "__main__":
    unittest.main()
