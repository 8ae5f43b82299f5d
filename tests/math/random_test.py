"""cuRAND's host API."""

import ctypes
import math
import unittest
import zlib
from functools import partial

import numpy as np
from harness import Device, Library, MathTest, cuda

rand = Library("curand", "curand.h")

# What the host generators of NVIDIA's cuRAND 10.4 gave for the calls in test_nvidias_sequences.
RECORDED = {
    "PSEUDO_XORWOW": (0x0F1A38B1, 1.017335, 0.8002500209413496),
    "PSEUDO_MRG32K3A": (0x5A15FD8A, -0.562505, 0.4672431375633864),
    "PSEUDO_PHILOX4_32_10": (0x51C7F5F5, -0.653755, -2.2990965427909495),
    "QUASI_SOBOL32": (0x05B8BBDA, 1.025656, -0.39215148364198144),
    "QUASI_SOBOL64": (0xC838DA45, 0.184320, -1.4529511905144814),
}
OWN = ("PSEUDO_MTGP32", "PSEUDO_MT19937", "QUASI_SCRAMBLED_SOBOL32", "QUASI_SCRAMBLED_SOBOL64")
# These must not change from one release to the next, nor from one device to another.
OWN_CHECKSUMS = {
    "PSEUDO_MT19937": 0x16E17DC2,
    "QUASI_SCRAMBLED_SOBOL32": 0x4B6864E5,
    "QUASI_SCRAMBLED_SOBOL64": 0x651F0C7E,
    "PSEUDO_XORWOW": 0xC3F70BF3,
}
TYPES = {"": np.uint32, "LongLong": np.uint64, "Poisson": np.uint32}


class Random(MathTest):
    def generator(self, kind, host=False, seed=2**40 + 5):
        made = rand.output(f"CreateGenerator{'Host' * host}", f"RNG_{kind}", at=0)
        self.addCleanup(rand.DestroyGenerator, made)
        if "PSEUDO" in kind:
            rand.SetPseudoRandomGeneratorSeed(made, seed)
        return made, host

    def draw(self, generator, what, count, *parameters):
        made, host = generator
        values = np.zeros(count, TYPES.get(what, np.float64 if "Double" in what else np.float32))
        output = values if host else Device(values, padding=3)
        rand[f"Generate{what}"](made, output, count, *parameters)
        return values if host else output.get()

    def test_nvidias_sequences(self):
        for kind, (checksum, normal, double) in RECORDED.items():
            for host in (False, True):
                with self.subTest(kind=kind, host=host):
                    source = self.generator(kind, host)
                    rand.SetGeneratorOffset(source[0], 12345 if "L32" in kind else 2**33 + 3)
                    if "QUASI" in kind:
                        rand.SetQuasiRandomGeneratorDimensions(source[0], 20000)
                    found = 0
                    for what in ("LongLong" * ("64" in kind), "Uniform", "UniformDouble"):
                        found = zlib.crc32(self.draw(source, what, 300000).tobytes(), found)
                    self.assertEqual(found, checksum)
                    self.close(self.draw(source, "Normal", 20000, 0, 1)[-1], normal, 100)
                    self.close(self.draw(source, "NormalDouble", 20000, 0, 1)[-1], double, 100)

    def test_our_own_sequences(self):
        for kind, checksum in OWN_CHECKSUMS.items():
            source, found = self.generator(kind), 0
            uniforms = (("LongLong" * ("64" in kind),), ("Uniform",), ("UniformDouble",))
            for what, *mean in (*uniforms, ("Poisson", 3.5), ("Poisson", 400000)):
                found = zlib.crc32(self.draw(source, what, 140000, *mean).tobytes(), found)
            self.assertEqual(found, checksum, kind)

    def test_a_device_follows_the_hosts_generator_through_any_draws(self):
        """Philox's turns are cut short, and the counts pass a block and a round of subsequences."""
        draws = [("Uniform", 3), ("Normal", 130, 1, 2), ("UniformDouble", 4101)]
        draws += [("LogNormal", 2, 0, 0.5), ("Poisson", 257, 0.01), ("NormalDouble", 8200, 0, 1)]
        draws += [("Poisson", 1, 1e-12), ("LogNormalDouble", 66, 0, 0.5), ("Uniform", 1)]
        for kind in (*RECORDED, "PSEUDO_MTGP32"):
            sources = [self.generator(kind, host) for host in (False, True)]
            for source, _ in sources:
                if "QUASI" in kind:
                    rand.SetQuasiRandomGeneratorDimensions(source, 3)
                    rand.SetGeneratorOffset(source, 2**32 - 200)
                else:
                    rand.SetGeneratorOrdering(source, "ORDERING_PSEUDO_LEGACY")
            for what, count, *parameters in draws:
                with self.subTest(kind=kind, what=what):
                    size = count * (3 if "QUASI" in kind else 1)
                    found, wanted = (self.draw(it, what, size, *parameters) for it in sources)
                    (self.close if "Normal" in what else self.equal)(found, wanted)

    def test_short_draws_add_up_to_a_long_one(self):
        for kind in (*RECORDED, *OWN):
            for what, parameters in (("Uniform", ()), ("NormalDouble", (1, 2))):
                whole = self.draw(self.generator(kind), what, 9000, *parameters)
                source = self.generator(kind)
                parts = [self.draw(source, what, n, *parameters) for n in (2, 0, 8190, 6, 802)]
                self.equal(np.concatenate(parts), whole)

    def test_a_new_seed_keeps_the_place_on_the_device_too(self):
        for kind in ("PSEUDO_XORWOW", "PSEUDO_MRG32K3A"):
            source = self.generator(kind)
            self.draw(source, "", 8)
            rand.SetPseudoRandomGeneratorSeed(source[0], 7)
            self.equal(
                self.draw(source, "", 8), self.draw(self.generator(kind, seed=7), "", 16)[8:]
            )

    def test_distributions_by_kolmogorov_and_smirnov(self):
        count = 20000
        normal = np.vectorize(lambda x: math.erfc((1 - x) / 2 / math.sqrt(2)) / 2)
        cases = (
            ("Uniform", (), lambda x: x),
            ("Normal", (1, 2), normal),
            ("LogNormalDouble", (1, 2), lambda x: normal(np.log(x))),
        )
        for kind in (*RECORDED, *OWN):
            for what, parameters, level in cases:
                values = np.sort(self.draw(self.generator(kind), what, count, *parameters))
                gap = abs(level(values) - np.arange(count) / count).max()
                self.assertLess(gap, 2 / math.sqrt(count), (kind, what))

    def test_poisson(self):
        for mean in (0.01, 3.5, 700, 400000):
            values = self.draw(self.generator("PSEUDO_DEFAULT"), "Poisson", 100000, mean)
            self.assertLess(abs(values.mean() - mean), 4 * math.sqrt(mean / 100000))
            self.assertLess(abs(values.var() / mean - 1), 4 * math.sqrt((2 + 1 / mean) / 100000))

    def test_scrambled_points_are_stratified_and_match_their_tables(self):
        source = self.generator("QUASI_SCRAMBLED_SOBOL32")
        rand.SetQuasiRandomGeneratorDimensions(source[0], 5)
        points = self.draw(source, "", 5 * 256).reshape(5, 256)
        self.equal(np.sort(points >> 24), np.tile(np.arange(256), (5, 1)))
        vectors = rand.output(
            "GetDirectionVectors32", "SCRAMBLED_DIRECTION_VECTORS_32_JOEKUO6", at=0
        )
        shifts = (ctypes.c_uint32 * 5).from_address(rand.output("GetScrambleConstants32"))
        self.equal(points[:, 0], shifts)
        self.equal(points[:, 0] ^ points[:, 1], (ctypes.c_uint32 * 160).from_address(vectors)[::32])

    def test_each_launch_of_a_graph_draws_anew(self):
        """The first draw is captured, and a later one runs before it."""
        for kind in ("PSEUDO_XORWOW", "PSEUDO_PHILOX4_32_10", "QUASI_SOBOL32"):
            source, stream = self.generator(kind), self.new_stream()
            output = Device(np.zeros(10, np.float32))
            rand.SetStream(source[0], stream)
            launch = self.captured(stream, partial(rand.GenerateUniform, source[0], output, 10))
            first, *later = self.draw(self.generator(kind), "Uniform", 30).reshape(3, 10)
            self.equal(self.draw(source, "Uniform", 10), first)
            for expected in later:
                launch()
                self.equal(output, expected)

    def test_a_generator_is_destroyed_while_it_draws(self):
        source, stream = (
            rand.output("CreateGenerator", "RNG_PSEUDO_XORWOW", at=0),
            self.new_stream(),
        )
        output = Device(np.zeros(300000, np.float32))
        rand.SetStream(source, stream)
        rand.GenerateUniform(source, output, output.length)
        rand.DestroyGenerator(source)
        cuda.StreamSynchronize(stream)
        expected = self.draw(self.generator("PSEUDO_XORWOW", True, 0), "Uniform", output.length)
        self.equal(output, expected)

    def test_bad_arguments(self):
        pseudo, quasi = self.generator("PSEUDO_XORWOW"), self.generator("QUASI_SOBOL32")
        rand.SetQuasiRandomGeneratorDimensions(quasi[0], 2)
        for status, call in (
            ("LENGTH_NOT_MULTIPLE", lambda: self.draw(pseudo, "Normal", 3, 0, 1)),
            ("LENGTH_NOT_MULTIPLE", lambda: self.draw(quasi, "Uniform", 3)),
            ("TYPE_ERROR", lambda: self.draw(pseudo, "LongLong", 2)),
            ("TYPE_ERROR", lambda: rand.SetPseudoRandomGeneratorSeed(quasi[0], 1)),
            ("TYPE_ERROR", lambda: rand.output("CreateGenerator", 7, at=0)),
            ("OUT_OF_RANGE", lambda: self.draw(pseudo, "Poisson", 2, math.nan)),
            ("OUT_OF_RANGE", lambda: rand.SetQuasiRandomGeneratorDimensions(quasi[0], 20001)),
            ("NOT_INITIALIZED", lambda: rand.GenerateSeeds(8)),
        ):
            with self.fails(rand, f"STATUS_{status}"):
                call()


if __name__ == "__main__":
    unittest.main()
