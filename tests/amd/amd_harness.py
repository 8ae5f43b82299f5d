"""Runs the anywarp command on a simulated card, whose target the environment names."""

import os

from harness import ANYWARP, BUILD, ProgramTest

SIMULATE = BUILD / "simulator/simulate"
TARGET = os.environ["SIMULATED_TARGET"]


class SimulatedTest(ProgramTest):
    def setUp(self):
        super().setUp()
        # The self-test and the kernels are then compiled once for all tests.
        self.variables["ANYWARP_CACHE_DIR"] = os.environ["ANYWARP_CACHE_DIR"]
        self.variables["ANYWARP_DEVICE"] = "amd"
        self.machine = [TARGET]

    def start(self, *arguments, command=ANYWARP, **variables):
        return super().start(*self.machine, command, *arguments, command=SIMULATE, **variables)

    def on_card(self, *arguments, status=0, **variables):
        """Returns the output and the log of a program, none of whose kernels may fall back."""
        output, log = self.anywarp("run", *arguments, status=status, **variables)
        self.assertNotIn("runs on the CPU", log)
        return output, log
