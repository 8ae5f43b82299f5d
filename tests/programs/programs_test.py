import itertools
import sys
import unittest

from harness import BUILD, PROGRAMS, SANITIZER, ProgramTest

ENGINES = ["warp", "thread"]


class ProgramsTest(ProgramTest):
    def test_every_way_to_link_the_runtime(self):
        for parts in itertools.product(["12", "13"], ["_static", "_shared"], ["", "_rdc"]):
            with self.subTest(parts):
                self.assertEqual(self.tour(program=PROGRAMS / f"tour_{''.join(parts)}"), "")

    def test_the_log_names_the_chosen_engine(self):
        for engine in ENGINES:
            log = self.tour("--engine", engine, "--log", "info")
            self.assertIn(f"kernel reverse(int*): {engine} engine, compiled in", log)

    @unittest.skipIf(SANITIZER, "a process can have only one sanitizer's runtime")
    def test_debug_and_sanitizer_builds(self):
        for name in "debug", "address", "thread":
            with self.subTest(name):
                self.assertEqual(self.tour(program=PROGRAMS / f"tour_{name}"), "")

    def test_a_library_launches_from_its_constructor(self):
        script = "import ctypes, sys; print(ctypes.CDLL(sys.argv[1]).countedThreads())"
        output, _ = self.anywarp("run", sys.executable, "-c", script, PROGRAMS / "plugin.so")
        self.assertEqual(output, "64000\n")

    def test_libraries_are_redirected_however_they_are_named(self):
        script = (
            "import ctypes, sys; version = ctypes.c_int();"
            "ctypes.CDLL(sys.argv[1]).cudaRuntimeGetVersion(ctypes.byref(version));"
            "print(version.value // 1000)"
        )
        for name, major in [
            ("libcudart.so", 13),
            ("/elsewhere/libcudart.so.12.9.79", 12),
            ("libcudart-d0da41ae.so.12", 12),
        ]:
            output, _ = self.anywarp("run", sys.executable, "-c", script, name)
            self.assertEqual(output, f"{major}\n")

    def test_far_more_threads_than_cores(self):
        for program in "progress", "locks", "filters", "thrust":
            with self.subTest(program=program):
                self.anywarp("run", "--threads", "64", PROGRAMS / program)

    def test_filters_in_line_have_the_samplers_bits(self):
        self.anywarp("run", PROGRAMS / "filters")

    def test_waiting_kernels_make_progress(self):
        for engine, threads in itertools.product(ENGINES, ["1", "3"]):
            with self.subTest(engine=engine, threads=threads):
                self.anywarp("run", "--engine", engine, "--threads", threads, PROGRAMS / "progress")

    def test_locks_flags_and_queues_finish_among_lanes_warps_and_blocks(self):
        for engine, threads in itertools.product(ENGINES, ["1", "3"]):
            with self.subTest(engine=engine, threads=threads):
                self.anywarp("run", "--engine", engine, "--threads", threads, PROGRAMS / "locks")

    def test_the_log_names_a_kernel_that_bails_out_once(self):
        _, log = self.anywarp("run", "--log", "info", PROGRAMS / "locks", "swapLock")
        self.assertEqual(log.count("lanes of a warp wait for each other"), 1)

    def test_kernels_launch_kernels(self):
        for engine, cuda in itertools.product(ENGINES, [12, 13]):
            with self.subTest(engine=engine, cuda=cuda):
                self.anywarp("run", "--engine", engine, PROGRAMS / f"nested_launches_{cuda}")

    def test_a_refused_kernel_fails_the_next_wait(self):
        for cuda in 12, 13:
            with self.subTest(cuda):
                self.anywarp("run", PROGRAMS / f"skipped_{cuda}")

    def test_textures_and_surfaces(self):
        for engine in ENGINES:
            with self.subTest(engine):
                _, log = self.anywarp("run", "--engine", engine, PROGRAMS / "textures")
                self.assertIn("at (12, 0, 0) is outside a surface", log)

    def test_the_example_writes_a_picture(self):
        self.anywarp("run", "--engine", "warp", BUILD / "examples/path_tracer", "out.png", "1")
        picture = (self.home / "out.png").read_bytes()
        self.assertTrue(picture.startswith(b"\x89PNG"))
        self.assertGreater(len(picture), 100_000)


if __name__ == "__main__":
    unittest.main()
