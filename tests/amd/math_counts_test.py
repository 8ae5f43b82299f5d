"""What the math libraries' kernels do, as the simulator counts it. These are not times.

It starts itself again under the simulator, with a call's name and arguments.
"""

import json
import os
import subprocess
import sys
import tempfile
import unittest
from collections import Counter
from pathlib import Path

TARGET = os.environ["SIMULATED_TARGET"]
INSTINCT = TARGET.startswith("gfx9")
# From AMD's matrix instruction calculator. Any other instruction is given a whole turn of its wave.
MATRIX_CYCLES = {
    "v_mfma_f32_16x16x4f32": 32,
    "v_mfma_f32_16x16x16bf16_1k": 32,
    "v_mfma_i32_16x16x16i8": 32,
    "v_mfma_f64_16x16x4f64": 32,
    "v_mfma_f32_16x16x16_f16": 16,
    "v_mfma_f32_16x16x16_bf16": 16,
    "v_mfma_i32_16x16x32_i8": 16,
    "v_mfma_f32_16x16x4_f32": 32,
    "v_mfma_f64_16x16x4_f64": 32,
    "v_wmma_f32_16x16x16_f16": 32,
    "v_wmma_f32_16x16x16_bf16": 32,
    "v_wmma_i32_16x16x16_iu8": 32,
}
OTHER_CYCLES = 4 if INSTINCT else 1
PACKET_BYTES = 64


def call(name, kind, size, *ops):
    sys.path.append(str(Path(__file__).parents[1] / "math"))
    import blocked_test as math

    if name == "gemm":
        types = next(each for each in math.PRODUCTS if each[1] == kind)
        math.Products().multiply(types, ops, 512, 256, int(size))
        return
    a = math.random(math.PRECISIONS[kind], 1, int(size), int(size))
    if name == "eigh":
        a += math.adjoint(a)
        w, z, _ = math.eigh_batch(kind, a)
        math.Spectral().check(a, z, w, z, math.np.linalg.eigvalsh)
    else:
        u, s, v, _ = math.svd_batch(kind, a)
        math.Spectral().check(a, u, s, v, math.np.linalg.svdvals)


def launches_of(*arguments):
    simulate = Path(os.environ["BUILD_FOLDER"], "simulator/simulate")
    with tempfile.NamedTemporaryFile("r") as counts:
        program = [sys.executable, "-B", __file__, "call", *map(str, arguments)]
        subprocess.run([simulate, "--counts", counts.name, TARGET, *program], check=True)
        return [each for each in map(json.loads, counts) if each["kernel"] == "kernel"]


class Counts(unittest.TestCase):
    def test_matrix_instructions_fill_the_loop_of_a_product(self):
        """The loop is the difference between a product and one twice as deep."""
        for kind in ["R_16F", "R_16BF", "R_8I"] + ["R_32F", "R_64F"] * INSTINCT:
            for ops in ("OP_T", "OP_N"), ("OP_N", "OP_N"), ("OP_N", "OP_T"):
                with self.subTest(kind=kind, ops=ops):
                    short, long = (launches_of("gemm", kind, k, *ops)[-1] for k in (128, 256))
                    loop = Counter(long["opcodes"]) - Counter(short["opcodes"])
                    cycles = {op: n * MATRIX_CYCLES.get(op, OTHER_CYCLES) for op, n in loop.items()}
                    share = sum(cycles.get(op, 0) for op in MATRIX_CYCLES) / sum(cycles.values())
                    print(f"{TARGET} {kind} {ops[0]} {ops[1]}: {share:.1%}", flush=True)
                    self.assertEqual(long["bytes"]["scratch"], {"read": 0, "written": 0})
                    self.assertGreaterEqual(share, 0.7)


@unittest.skipUnless(TARGET == "gfx90a", "one target with matrices of floats will do")
class Decompositions(unittest.TestCase):
    def check_the_bus(self, launches, matrix_bytes):
        """All waves of a launch read the same arguments, which a cache can keep."""
        remote = [each["bytes"]["remote"] for each in launches]
        once = [it["read"] // each["waves"] for it, each in zip(remote, launches, strict=True)]
        packets, uncached = PACKET_BYTES * len(launches), sum(it["read"] for it in remote)
        print(
            f"  across the bus: {packets:,} bytes of packets and {sum(once):,} of arguments,"
            f" {(packets + sum(once)) / matrix_bytes:.1%} of the matrix;"
            f" {(packets + uncached) / matrix_bytes:.0%} if each wave fetched them"
        )
        self.assertEqual(sum(it["written"] for it in remote), 0)
        self.assertLessEqual(max(once), 1024)

    def test_matrix_instructions_do_most_of_the_work(self):
        for name, kind in ("eigh", "S"), ("eigh", "D"), ("svd", "S"), ("svd", "D"):
            with self.subTest(name=name, kind=kind):
                launches = launches_of(name, kind, 512)
                work = sum((Counter(each["float_operations"]) for each in launches), Counter())
                share = work["matrix"] / work.total()
                print(f"{name} {kind}: {share:.1%} of {work.total():,} in {len(launches)} launches")
                self.assertGreaterEqual(share, 0.7)
                self.check_the_bus(launches, 512 * 512 * {"S": 4, "D": 8}[kind])
                self.assertLessEqual(len(launches), 2 * len(launches_of(name, kind, 256)))


if __name__ == "__main__":
    if sys.argv[1:2] == ["call"]:
        call(*sys.argv[2:])
    else:
        unittest.main()
