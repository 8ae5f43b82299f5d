import json
import os
import random
import shutil
import subprocess
import unittest

from harness import BUILD, PROGRAMS, TOUR, ProgramTest


class InspectTest(ProgramTest):
    def inspect(self, path, verdict):
        """Returns the report on the first file."""
        status = int(verdict not in ("runs", "no-cuda", "unsure"))
        report = json.loads(self.anywarp("inspect", path, "--json", status=status)[0])
        self.assertEqual(report["verdict"], verdict, report)
        text = self.anywarp("inspect", path, status=status)[0]
        for obstacle in (each for file in report["files"] for each in file["obstacles"]):
            self.assertIn(obstacle["cure"], text)
        return report["files"][0] if report["files"] else None

    def obstacle(self, path, verdict, kind):
        (found,) = self.inspect(path, verdict)["obstacles"]
        self.assertEqual(found["kind"], kind)
        return found

    def link(self, name, source, *options):
        command = [shutil.which("clang"), "-shared", "-xc", "-", "-xnone", "-o", name, *options]
        subprocess.run(command, input=source, text=True, cwd=self.home, check=True)
        return name

    def test_each_way_to_link_the_runtime(self):
        for version in 12, 13:
            for runtime in "static", "shared":
                for ending in "", "_rdc":
                    with self.subTest(name := f"tour_{version}_{runtime}{ending}"):
                        file = self.inspect(PROGRAMS / name, "runs")
                        self.assertEqual(
                            (file["runtime"], file["cuda_version"]), (runtime, version)
                        )
                        self.assertEqual(file["modules"], file["modules_with_ptx"])
                        self.assertGreater(file["kernels"], 0)

    def test_other_things_that_run(self):
        for path in (
            PROGRAMS / "nested_launches_13",
            PROGRAMS / "plugin.so",
            BUILD / "bench/saxpy.ptx",
        ):
            self.assertGreater(self.inspect(path, "runs")["kernels"], 0)
        self.assertIsNone(self.inspect("sh", "no-cuda"))

    def test_no_ptx(self):
        found = self.obstacle(PROGRAMS / "mistakes_without_ptx", "blocked", "no-ptx")
        self.assertIn("-arch=sm_80", found["cure"])

    def test_an_unsupported_instruction(self):
        found = self.obstacle(PROGRAMS / "mistakes", "limited", "unsupported-kernels")
        self.assertIn("wgmma", found["problem"])
        self.assertEqual(len(found["names"]), 1)

    def test_a_refused_function(self):
        for name in "graphics", "graphics_shared":
            found = self.obstacle(PROGRAMS / name, "limited", "refused-functions")
            self.assertEqual(found["names"], ["cudaGraphicsUnregisterResource"])

    def test_libraries_and_functions_that_are_not_there(self):
        for soname, function, kind in [
            ("libcudart.so.10.2", "cudaFree", "old-cuda"),
            ("libcudart.so.13", "cudaTeleport", "missing-functions"),
            ("libgone.so", "gone", "missing-library"),
        ]:
            self.link("stub", f"void {function}() {{}}", f"-Wl,-soname,{soname}")
            user = self.link("user.so", f"void {function}(); void f() {{ {function}(); }}", "stub")
            self.obstacle(user, "blocked", kind)

    def test_a_library_that_the_program_needs(self):
        shutil.copy(PROGRAMS / "plugin.so", self.home / "libplugin.so")
        user = self.link("user.so", "int x;", "-L.", "-lplugin", "-Wl,-rpath,$ORIGIN")
        self.assertEqual(self.inspect(user, "runs")["path"], str(self.home / "libplugin.so"))

    def test_a_python_environment(self):
        packages = self.home / 'my "env"/lib/python3.13/site-packages'
        packages.mkdir(parents=True)
        shutil.copy(PROGRAMS / "plugin.so", packages / os.fsdecode(b"caf\xe9.so"))
        (self.home / 'my "env"/pyvenv.cfg').touch()
        (self.home / 'my "env"/bin').mkdir()
        (self.home / 'my "env"/bin/python').symlink_to("/bin/sh")
        report = json.loads(self.anywarp("inspect", "--json", 'my "env"/bin/python')[0])
        self.assertEqual((report["verdict"], len(report["files"])), ("runs", 1))
        shutil.copy(PROGRAMS / "mistakes_without_ptx", packages)
        self.assertIn("no-ptx", self.anywarp("inspect", "--json", 'my "env"', status=1)[0])

    def unseen(self, path):
        file = self.inspect(path, "unsure")
        self.assertIn("not seen:", self.anywarp("inspect", path)[0])
        return {each["kind"]: each["names"] for each in file["unseen"]}

    def test_a_library_that_opens_the_driver_itself(self):
        opening = "void* dlopen(const char*, int); void f() {{ dlopen({}, 1); }}".format
        driver = self.link("driver.so", opening('"libcuda.so.1"'))
        self.assertEqual(self.unseen(driver), {"looked-up-functions": ["libcuda.so"]})
        compiler = self.link("compiler.so", opening('"libcuda.so.1 nvptx64"'))
        self.assertEqual(self.unseen(compiler)["loaded-kernels"], ["nvptx64"])
        self.assertIsNone(self.inspect(self.link("llvm.so", opening('"nvptx64"')), "no-cuda"))

    def test_strings_in_a_section_of_their_own(self):
        source = 'void* dlopen(const char*, int); void f() { dlopen("cuModuleLoadData", 1); }'
        self.write_program(
            "apart.ld", b"SECTIONS { .strings : { *(.rodata.str*) } } INSERT AFTER .text"
        )
        library = self.link("apart.so", source, "-fuse-ld=lld", "-Wl,-T,apart.ld")
        self.assertEqual(self.unseen(library), {"loaded-kernels": ["cuModuleLoad"]})

    def test_a_library_that_loads_kernels(self):
        source = "void cuModuleLoadData(); void f() { cuModuleLoadData(); }"
        user = self.link("user.so", source, BUILD / "lib/anywarp/libcuda.so.1")
        self.assertEqual(self.unseen(user), {"loaded-kernels": ["cuModuleLoadData"]})

    def test_a_library_with_offloaded_code(self):
        for register in "GOMP_offload_register_ver", "__tgt_register_lib":
            library = self.link("offload.so", f"void {register}(); void f() {{ {register}(); }}")
            self.assertEqual(self.unseen(library), {"loaded-kernels": [register]})

    def test_scripts_that_reach_the_driver(self):
        (self.home / "env").mkdir()
        (self.home / "env/plain.py").write_text("print(1)")
        self.assertIsNone(self.inspect("env", "no-cuda"))
        (self.home / "env/gpu.py").write_text("ctypes.CDLL('libcuda.so.1')")
        self.assertEqual(self.unseen("env"), {"scripts": ["gpu.py"]})

    def test_what_is_not_a_program(self):
        for contents in b"", b"notes\n", b"#!/bin/sh\n", bytes(range(256)):
            self.obstacle(self.write_program("file", contents), "not-a-program", "not-a-program")
        self.assertIn("cannot read missing", self.anywarp("inspect", "missing", status=2)[1])
        os.mkfifo(self.home / "pipe")
        self.assertIn("neither a file", self.anywarp("inspect", "pipe", status=2)[1])

    def test_damage_is_never_a_crash(self):
        whole = (PROGRAMS / "tour_13_shared").read_bytes()
        self.obstacle(self.write_program("cut", whole[:5000]), "blocked", "unreadable-code")
        generator = random.Random(1)
        for _ in range(60):
            damaged = bytearray(whole)
            for _ in range(40):
                damaged[-generator.randrange(1, generator.choice([3000, len(whole)]))] ^= 0x81
            process = self.start("inspect", "--json", self.write_program("damaged", damaged))
            self.assertIn("verdict", json.loads(process.communicate()[0]))

    def test_nothing_is_run_or_kept(self):
        self.inspect(TOUR, "runs")
        self.assertFalse(self.cache.exists())


if __name__ == "__main__":
    unittest.main()
