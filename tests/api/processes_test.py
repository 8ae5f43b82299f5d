"""What takes a whole process: which devices it sees, and what it prints by the time that it ends."""

import os
import subprocess
import unittest
from pathlib import Path

BUILD = Path(os.environ["BUILD_FOLDER"])


def run(*command, **variables):
    options = {"capture_output": True, "text": True, "timeout": 60}
    return subprocess.run(command, env=os.environ | variables, check=True, **options)


def act(*actions, **variables):
    result = run(BUILD / "tests/api/device_user", *actions, **variables)
    return result.stdout.replace("CUDA_", "").replace("ERROR_", "").split(), result.stderr


class VisibleDevices(unittest.TestCase):
    def test_indices_uuids_and_their_starts(self):
        query = "--query-gpu=uuid", "--format=csv,noheader"
        a, b, c = run(
            BUILD / "lib/anywarp/bin/nvidia-smi", *query, ANYWARP_DEVICES="3"
        ).stdout.split()
        for setting, wanted in {
            "2,1": "2 1",
            "0,2,-1,1": "0 2",
            "1,3,0": "1",
            f"{c},{a}": "2 0",
            f"{b[:12]},{a[:8]}": "1 0",
            f" {c.upper()} , 0\r": "2 0",
            f"{b},GPU-8932f937,{a}": "1",
            f"{b},1,0": "1",
            "GPU-": "",
            a[4:]: "",
            a + "0": "",
            "MIG-" + a: "",
            "": "",
            "-1": "",
            "NoDevFiles": "",
        }.items():
            with self.subTest(setting):
                found = act("devices", ANYWARP_DEVICES="3", CUDA_VISIBLE_DEVICES=setting)
                self.assertEqual(
                    found, ([*wanted.split(), "SUCCESS" if wanted else "NO_DEVICE"], "")
                )


class Probes(unittest.TestCase):
    def test_they_print_only_when_asked_to(self):
        for actions, results, phrase in [
            (["missing"], ["FILE_NOT_FOUND"], "cached.cubin"),
            (["luid"], ["NOT_SUPPORTED"], "cuDeviceGetLuid"),
            (["ask-in-child"], ["NOT_INITIALIZED"], "forked"),
            (["exhaust", "allocate"], ["OUT_OF_MEMORY", "SUCCESS"], "cannot allocate"),
        ]:
            with self.subTest(actions):
                self.assertEqual(act(*actions), (results, ""))
                self.assertIn(phrase, act(*actions, ANYWARP_LOG="info")[1])

    def test_a_file_that_is_there_and_cannot_be_loaded_says_why(self):
        self.assertIn("Is a directory", act("folder")[1])

    def test_a_lack_of_memory_is_printed_if_the_program_does_not_get_over_it(self):
        self.assertEqual(act("allocate", "exhaust", "exhaust")[1].count("cannot allocate"), 1)
        self.assertRegex(act("exhaust", "allocate", "null")[1], "cannot allocate.*\n.*kernel step")


if __name__ == "__main__":
    unittest.main()
