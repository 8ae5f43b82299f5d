"""cuFFT's FFTW interface, whose signals are usually the host's."""

import ctypes
import os
import unittest

import numpy as np
from harness import Device, MathTest, random, wide

library = ctypes.CDLL(f"{os.environ['LIBRARY_FOLDER']}/libcufftw.so")
FORWARD, BACKWARD, ESTIMATE = -1, 1, 1
PRECISIONS = (("fftwf", np.float32, np.complex64), ("fftw", np.float64, np.complex128))
SHAPES = ((10,), (7,), (3, 8), (4, 3, 5))


def call(name, *arguments):
    """A tuple is an array of ints."""
    arrays = [np.int32(it) if isinstance(it, tuple) else it for it in arguments]
    words = [it.ctypes.data if isinstance(it, np.ndarray) else int(it or 0) for it in arrays]
    function = library[name]
    function.restype = ctypes.c_void_p
    return function(*map(ctypes.c_int64, words))


class Fftw(MathTest):
    def run_plan(self, prefix, name, *arguments):
        plan = call(f"{prefix}_plan_{name}", *arguments, ESTIMATE)
        self.assertIsNotNone(plan)
        call(f"{prefix}_execute", plan)
        call(f"{prefix}_destroy_plan", plan)

    def test_basic_plans(self):
        for prefix, real, pair in PRECISIONS:
            for shape in SHAPES:
                for ending, sides in ((f"_{len(shape)}d", shape), ("", (len(shape), shape))):
                    x, y = random(pair, *shape), np.zeros(shape, pair)
                    self.run_plan(prefix, f"dft{ending}", *sides, x, y, FORWARD)
                    self.close(y, np.fft.fftn(wide(x)))
                    self.run_plan(prefix, f"dft{ending}", *sides, y, y, BACKWARD)
                    self.close(y, x * x.size)

                    x, back = random(real, *shape), np.zeros(shape, real)
                    half = np.zeros((*shape[:-1], shape[-1] // 2 + 1), pair)
                    self.run_plan(prefix, f"dft_r2c{ending}", *sides, x, half)
                    self.run_plan(prefix, f"dft_c2r{ending}", *sides, half, back)
                    self.close(half, np.fft.rfftn(wide(x)))
                    self.close(back, x * x.size)

    def test_a_real_signal_is_padded_in_place(self):
        for shape in SHAPES:
            x, half = (
                random(np.float64, *shape),
                np.zeros((*shape[:-1], shape[-1] // 2 + 1), complex),
            )
            half.view(float)[..., : shape[-1]] = x
            self.run_plan("fftw", "dft_r2c", len(shape), shape, half, half)
            self.close(half, np.fft.rfftn(x))
            self.run_plan("fftw", "dft_c2r", len(shape), shape, half, half)
            self.close(half.view(float)[..., : shape[-1]], x * x.size)

    def test_strides_count_without_an_embedding(self):
        x, y = random(np.complex64, 4, 5, 3), np.full((3, 4, 7), 9, np.complex64)
        layouts = (x, None, 3, 1, y, (4, 7), 1, 28)
        self.run_plan("fftwf", "many_dft", 2, (4, 5), 3, *layouts, FORWARD)
        self.close(y[..., :5], np.fft.fft2(wide(x).transpose(2, 0, 1)))
        self.equal(y[..., 5:], 9)
        x, half = random(np.float32, 6, 2), np.zeros((4, 2), np.complex64)
        self.run_plan("fftwf", "many_dft_r2c", 1, (6,), 2, x, None, 2, 1, half, None, 2, 1)
        self.close(half, np.fft.rfft(wide(x), axis=0))
        back = np.zeros_like(x)
        self.run_plan("fftwf", "many_dft_c2r", 1, (6,), 2, half, None, 2, 1, back, None, 2, 1)
        self.close(back, 6 * x)

    def test_guru_plans_with_several_axes_in_the_batch(self):
        def dimensions(width, source, target, axes):
            rows = [
                (x.shape[it], *(a.strides[it] // a.itemsize for a in (source, target)))
                for it in axes
            ]
            return len(axes), np.array(rows, width)

        x = random(np.float64, 2, 6, 3, 4, 2)
        for name, width in (("guru", np.int32), ("guru64", np.int64)):
            half, back = np.zeros((2, 4, 3, 4, 2), complex, "F"), np.zeros_like(x)
            pairs, whole = x + 0j, np.zeros(x.shape, complex, "F")
            for form, source, target, *sign in (
                ("_r2c", x, half),
                ("_c2r", half, back),
                ("", pairs, whole, FORWARD),
            ):
                axes = [
                    it for at in ((3, 1), (0, 2, 4)) for it in dimensions(width, source, target, at)
                ]
                self.run_plan("fftw", f"{name}_dft{form}", *axes, source, target, *sign)
            self.close(half, np.fft.rfftn(x, axes=(3, 1)))
            self.close(back, 24 * x)
            self.close(whole, np.fft.fftn(x, axes=(3, 1)))

    def test_a_plan_takes_other_signals_and_the_devices(self):
        memory = call("fftwf_malloc", 128)
        self.assertEqual(memory % 64, 0)
        plan = call("fftwf_plan_dft_1d", 8, memory, memory + 64, FORWARD, ESTIMATE)
        call("fftwf_free", memory)
        x, y = random(np.complex64, 8), Device(np.zeros(8, np.complex64))
        call("fftwf_execute_dft", plan, x, y)
        self.close(y, np.fft.fft(wide(x)))
        for other in ("fftw_execute_dft", "fftwf_execute_dft_r2c", "fftwf_execute_dft_c2r"):
            call(other, plan, np.zeros(16, complex), y)
        call("fftwf_destroy_plan", plan)
        call("fftwf_execute_dft", plan, 0 * x, y)
        self.close(y, np.fft.fft(wide(x)))

    def test_exported_wisdom_can_be_imported(self):
        libc = ctypes.CDLL(None)
        libc.tmpfile.restype = ctypes.c_void_p
        file = ctypes.c_void_p(libc.tmpfile())
        self.addCleanup(libc.fclose, file)
        self.assertEqual(library.fftw_import_wisdom_from_file(file), 0)
        library.fftw_export_wisdom_to_file(file)
        libc.rewind(file)
        self.assertEqual(library.fftw_import_wisdom_from_file(file), 1)

    def test_what_cannot_run_has_no_plan(self):
        x = np.zeros(16, complex)
        for name, *arguments in (
            ("dft_1d", 0, x, x, FORWARD),
            ("dft_1d", 4, x, x, 0),
            ("dft", -1, (4,), x, x, FORWARD),
            ("dft", 1, None, x, x, FORWARD),
            ("dft", 4, (2, 2, 2, 2), x, x, FORWARD),
            ("dft_3d", *[2**31 - 1] * 3, x, x, FORWARD),
            ("guru_dft", 1, (4, -1, 1), 0, None, x, x, FORWARD),
        ):
            self.assertIsNone(call(f"fftw_plan_{name}", *arguments, ESTIMATE))
        self.run_plan("fftw", "many_dft", 1, (4,), 0, x, None, 1, 4, x, None, 1, 4, FORWARD)


if __name__ == "__main__":
    unittest.main()
