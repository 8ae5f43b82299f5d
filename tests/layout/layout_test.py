"""The shape of src/, as docs/architecture.md states it. Usage: layout_test.py BUILD DRIVER..."""

import json
import re
import subprocess
import sys
import tempfile
import unittest
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SOURCES = [path.relative_to(ROOT / "src") for path in (ROOT / "src").rglob("*") if path.is_file()]
BUILD = Path(sys.argv[1])
GPU_DRIVERS = sys.argv[3:]  # the first is the host's

# The compiler's back end for each driver.
BACK_ENDS = {"cpu": "cpu", "amd": "amdgpu", "vulkan": "spirv"}


def text_of(source):
    """Without the names that Vulkan and Mesa make of a vendor's, which are not our driver's."""
    return re.sub(r'\bVK_\w+|"AMD_"', "", (ROOT / "src" / source).read_text())


def configure(links):
    """Configures a project of two back ends and some other layers, which link as they are told."""
    calls = "\n".join(f"target_link_libraries({user} INTERFACE {used})" for user, used in links)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "CMakeLists.txt").write_text(f"""
            cmake_minimum_required(VERSION 3.28)
            project(layers LANGUAGES NONE)
            include("{ROOT}/cmake/layers.cmake")
            foreach(name first second common anywarp_lower)
              add_library(${{name}} INTERFACE)
            endforeach()
            {calls}
            anywarp_back_end(first)
            anywarp_back_end(second)
            anywarp_check_back_ends()
        """)
        command = ["cmake", "-GNinja", "-S", folder, "-B", f"{folder}/build"]
        return subprocess.run(command, capture_output=True, text=True, check=False)


class Layout(unittest.TestCase):
    def test_no_folder_is_crowded(self):
        counts = Counter(source.parent for source in SOURCES if source.suffix == ".cpp")
        self.assertEqual({folder: count for folder, count in counts.items() if count > 25}, {})

    def test_only_the_table_and_its_own_folders_name_a_gpu_driver(self):
        self.assertTrue(GPU_DRIVERS)
        for driver in GPU_DRIVERS:
            own = [f"device/{driver}", f"protocol/{driver}", f"compiler/{BACK_ENDS[driver]}"]
            naming = [
                str(source)
                for source in SOURCES
                if not any(map(source.is_relative_to, own))
                and re.search(rf"(?<![a-z]){driver}(?![a-z])", text_of(source), re.IGNORECASE)
            ]
            self.assertEqual(naming, ["device/CMakeLists.txt"])

    def test_no_include_climbs_out_of_its_root(self):
        climbing = [each for each in SOURCES if re.search(r'#include "[^"]*\.\./', text_of(each))]
        self.assertEqual(climbing, [])

    def test_a_back_end_cannot_find_another_or_the_lowering(self):
        back_ends = [f"device/{name}" for name in BACK_ENDS]
        back_ends += [f"compiler/{name}" for name in BACK_ENDS.values()]
        units = json.loads((BUILD / "compile_commands.json").read_text())
        for back_end in back_ends:
            commands = [unit["command"] for unit in units if f"src/{back_end}/" in unit["output"]]
            roots = [
                BUILD / "layers" / name for name in re.findall(r"/layers/(\w+)", str(commands))
            ]
            found = [
                folder
                for folder in [*back_ends, "compiler/lower"]
                if any((root / folder).exists() for root in roots)
            ]
            self.assertEqual(found, [back_end])

    def test_back_ends_may_share_a_layer(self):
        result = configure([("first", "common"), ("second", "common")])
        self.assertEqual(result.returncode, 0, result.stderr)

    def test_a_back_end_that_links_another_or_the_lowering_does_not_configure(self):
        for used in "second", "anywarp_lower":
            result = configure([("first", "common"), ("common", used)])
            self.assertNotEqual(result.returncode, 0)
            self.assertIn(f"first must not use {used}", result.stderr)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
