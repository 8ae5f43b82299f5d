"""nvidia-smi, read as the scripts that are written for NVIDIA's read it."""

import contextlib
import csv
import os
import re
import signal
import subprocess
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

BUILD = Path(os.environ["BUILD_FOLDER"])
SMI = BUILD / "lib/anywarp/bin/nvidia-smi"
UUID = r"GPU-[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
os.environ["ANYWARP_DEVICES"] = "2"


class Smi(unittest.TestCase):
    def smi(self, *arguments, status=0, **variables):
        options = {"capture_output": True, "text": True, "timeout": 60}
        result = subprocess.run(
            [SMI, *arguments], env=os.environ | variables, check=False, **options
        )
        self.assertEqual(result.returncode, status, result.stderr)
        self.assertEqual(result.stderr if status == 0 else result.stdout, "")
        return result.stdout or result.stderr

    def rows(self, query, *arguments, **variables):
        text = self.smi(query, "--format=csv,noheader,nounits", *arguments, **variables)
        return list(csv.reader(text.splitlines(), skipinitialspace=True))

    @contextlib.contextmanager
    def user(self, *actions, name="device_user", **variables):
        with subprocess.Popen(
            [name, *actions, "wait"],
            executable=BUILD / "tests/api/device_user",
            env=os.environ | variables,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        ) as process:
            for _ in actions:
                self.assertEqual(process.stdout.readline(), "CUDA_SUCCESS\n")
            yield process

    def test_the_table_has_nvidias_lines_and_columns(self):
        lines = self.smi().splitlines()
        self.assertIn("anywarp", lines[0])
        self.assertRegex(
            lines[2], r"NVIDIA-SMI [\d.]+ +Driver Version: [\d.]+ +CUDA Version: 13\.0"
        )
        self.assertEqual({len(line) for line in lines[1:] if line}, {91})
        for index in range(2):
            first, second = (line.split("|") for line in lines[8 + 4 * index :][:2])
            self.assertEqual(first[1].split()[0], str(index))
            self.assertRegex(second[2], r"^ +\d+MiB / +\d+MiB $")
            self.assertRegex(second[3], r"^ +\d+% +Default $")

    def test_the_list_ignores_which_devices_are_visible(self):
        text = self.smi("-L", CUDA_VISIBLE_DEVICES="")
        self.assertRegex(text, rf"^GPU 0: .+ \(UUID: {UUID}\)\nGPU 1: .+ \(UUID: {UUID}\)\n$")

    def test_units_headings_and_absent_values(self):
        query = "--query-gpu=index,gpu_name,memory.total,power.draw,ecc.mode.current,clocks.sm"
        header, first, _ = self.smi(query, "--format=csv").splitlines()
        self.assertEqual(
            header,
            "index, name, memory.total [MiB], power.draw [W], ecc.mode.current, "
            "clocks.current.sm [MHz]",
        )
        self.assertRegex(first, r"^0, [^,]+, \d+ MiB, \[N/A\], \[N/A\], \d+ MHz$")

    def test_values_are_those_of_the_machine_and_the_settings(self):
        query = "--query-gpu=count,compute_cap,memory.total,memory.used,memory.free,timestamp"
        count, capability, *memory, time = self.rows(query, ANYWARP_CAPABILITY="8.6")[0]
        total, used, free = map(int, memory)
        self.assertEqual((count, capability), ("2", "8.6"))
        self.assertLessEqual(total << 20, os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGESIZE"))
        self.assertIn(total - used - free, (0, 1))
        self.assertRegex(time, r"^\d{4}/\d\d/\d\d \d\d:\d\d:\d\d\.\d{3}$")

    def test_every_way_to_name_a_device(self):
        _, (uuid, address) = self.rows("--query-gpu=uuid,pci.bus_id")
        for naming in (
            ["-i", "1"],
            ["-i1"],
            ["--id=" + uuid],
            ["--id", address],
            ["-i", address[4:]],
        ):
            self.assertEqual(self.rows("--query-gpu=index", *naming), [["1"]])
        self.assertEqual(self.rows("--query-gpu=index", "-i", "1,0"), [["1"], ["0"]])

    def test_a_process_is_listed_once_with_its_memory_on_its_device_while_it_lives(self):
        name = '=prögram, "one"\n<&>'
        query = "--query-compute-apps=pid,gpu_bus_id,used_memory,process_name"
        with self.user("allocate", "child", name=name, CUDA_VISIBLE_DEVICES="1") as process:
            pid, shown = str(process.pid), name.replace("\n", "?")
            own = [row for row in self.rows(query) if row[0] == pid or "prögram" in row[3]]
            self.assertEqual(own, [[pid, "00000000:02:00.0", "48", "'" + shown]])
            self.assertRegex(
                self.smi(), rf"\| +1 +N/A +N/A +{pid} +C +{re.escape(shown)} +48MiB \|"
            )
            log = ElementTree.fromstring(self.smi("-q", "-x"))
            found = log.find(f"gpu[2]/processes/process_info[pid='{pid}']")
            self.assertEqual(found.findtext("process_name"), shown)
            process.kill()
            process.wait()
            self.assertEqual([row for row in self.rows(query) if "prögram" in row[3]], [])

    def test_utilization_counts_another_processs_work(self):
        with self.user("busy"):
            self.assertIn(int(self.rows("--query-gpu=utilization.gpu")[0][0]), range(25, 101))

    def test_details(self):
        text = self.smi("-q", "-d", "memory", "-i", "0")
        self.assertRegex(
            text, r"\nAttached GPUs {29}: 2\nGPU 00000000:01:00.0\n    FB Memory Usage\n"
        )
        self.assertRegex(text, r"\n        Free {30}: \d+ MiB\n")
        self.assertNotIn("UUID", text)
        self.assertEqual(len(re.findall(rf"GPU UUID +: {UUID}", self.smi("-q"))), 2)

    def test_a_loop_has_one_header_and_ends_well_when_interrupted(self):
        command = [SMI, "-i", "0", "-lms", "1", "--query-gpu=index", "--format=csv"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as loop:
            lines = [loop.stdout.readline() for _ in range(4)]
            loop.send_signal(signal.SIGINT)
            self.assertEqual((lines, loop.wait()), (["index\n", "0\n", "0\n", "0\n"], 0))

    def test_a_file_is_written_only_for_a_good_request(self):
        with tempfile.TemporaryDirectory(prefix="smi é ") as folder:
            path = Path(folder, "log.csv")
            self.assertEqual(self.rows("--query-gpu=index", "-f", path), [])
            self.smi("--query-gpu=nothing", "-f", path, status=2)
            self.assertEqual(path.read_text(), "0\n1\n")
            self.assertIn(folder, self.smi("-f", folder, status=255))

    def test_exit_statuses(self):
        for status, arguments in [
            (2, ["--query-gpu=index,nothing"]),
            (2, ["--query-compute-apps=index"]),
            (2, ["--query-gpu=index", "--format=json"]),
            (2, ["--nothing"]),
            (2, ["-l", "0"]),
            (2, ["-L", "-q"]),
            (2, ["-q", "-d", "nothing"]),
            (3, ["-pm", "1"]),
            (3, ["topo", "-m"]),
            (6, ["-i", "2"]),
            (6, ["-i", "GPU-8932f937"]),
        ]:
            with self.subTest(arguments):
                self.assertIn("anywarp", self.smi(*arguments, status=status))
        self.assertIn("ANYWARP_DEVICES", self.smi(status=255, ANYWARP_DEVICES="many"))

    def test_it_says_whose_it_is(self):
        for option in "--version", "-h", "-q":
            self.assertIn("anywarp", self.smi(option))


if __name__ == "__main__":
    unittest.main()
