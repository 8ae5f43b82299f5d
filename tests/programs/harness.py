"""Runs the anywarp command as a user would, each test with a home folder of its own."""

import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

BUILD = Path(os.environ["BUILD_FOLDER"])
ANYWARP = BUILD / "bin/anywarp"
PROGRAMS = BUILD / "tests/programs"
TOUR = PROGRAMS / "tour_13_static"
TOUR_OUTPUT = "host\nkernel 6 0.5 text\ndone\n"

# In a sanitizer's build, programs need its runtime before they can load our libraries.
SANITIZER = os.environ.get("SANITIZER_RUNTIME")
INHERITED = (
    {
        "LD_PRELOAD": SANITIZER,
        # The shell, Python and nvcc run under it too, and they leak.
        "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":detect_leaks=0",
        "TSAN_OPTIONS": os.environ.get("TSAN_OPTIONS", ""),
    }
    if SANITIZER
    else {}
)


class ProgramTest(unittest.TestCase):
    def setUp(self):
        self.home = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="anywarp tést ")))
        self.cache = self.home / ".cache/anywarp"
        self.variables = {"HOME": str(self.home), "PATH": "/usr/bin:/bin", "ANYWARP_DEVICE": "cpu"}
        # A finisher would still be writing to the home folder as that is removed.
        self.variables["ANYWARP_DRAFTS"] = "never"
        self.variables["ANYWARP_SPECIALIZE"] = "never"
        if SANITIZER:  # nvcc's own programs crash under its runtime
            script = f'#!/bin/sh\nLD_PRELOAD= PATH="{os.environ["PATH"]}" exec nvcc "$@"\n'
            tools = Path(self.enterContext(tempfile.TemporaryDirectory()))
            wrapper = self.write_program(tools / "nvcc", script.encode())
            self.variables["ANYWARP_NVCC"] = str(wrapper)

    def start(self, *arguments, command=ANYWARP, **variables):
        return subprocess.Popen(
            [command, *arguments],
            cwd=self.home,
            env=self.variables | INHERITED | variables,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
        )

    def finish(self, process, status=0, given=""):
        """Returns standard output and standard error, less what depends on the machine's load."""
        try:
            output, errors = process.communicate(given, timeout=200)
        finally:
            process.kill()
        self.assertEqual(process.returncode, status, output + errors)
        return output, re.sub(r"(?m)^anywarp: compiling kernel \d+, after .*\n", "", errors)

    def anywarp(self, *arguments, status=0, given="", **variables):
        return self.finish(self.start(*arguments, **variables), status, given)

    def tour(self, *options, program=TOUR, **variables):
        """Returns the log."""
        output, errors = self.anywarp("run", *options, "--", program, **variables)
        self.assertEqual(output, TOUR_OUTPUT)
        return errors

    def write_program(self, name, contents):
        path = self.home / name
        path.write_bytes(contents)
        path.chmod(0o755)
        return path
