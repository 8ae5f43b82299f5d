"""The libraries under CUDA 11's sonames. The numbers are those of CUDA 11.8's own."""

import ctypes
import unittest

import numpy as np
from harness import Library, MathTest, blank, padded, random, wide

blas = Library("cublas", "cublas_v2.h", version=".11")
lt = Library("cublasLt", "cublasLt.h", version=".11")
fft = Library("cufft", "cufft.h", version=".10")
sparse = Library("cusparse", "cusparse.h", version=".11")
dnn = Library("cudnn", "cudnn.h", version=".8")
ONE, ZERO = np.float32(1), np.float32(0)


class Cuda11(MathTest):
    def test_versions(self):
        def version(library, *handle):
            return library.output("GetVersion", *handle, dtype=np.int32)

        self.assertEqual(version(blas, blas.output("Create")), 111103)
        self.assertEqual(lt.file.cublasLtGetVersion(), 111103)
        self.assertEqual(lt.file.cublasLtGetCudartVersion(), 11080)
        self.assertEqual(version(fft), 10900)
        self.assertEqual(version(sparse, sparse.output("Create")), 11705)

    def test_a_dropped_function_is_there_and_refuses(self):
        refused = sparse.file.cusparseCreateCsrsv2Info(ctypes.byref(ctypes.c_void_p()))
        self.assertEqual(refused, sparse.value("STATUS_NOT_SUPPORTED"))

    def test_cudnn_8_has_its_own_statuses(self):
        self.assertEqual(dnn.file.cudnnGetVersion(), 8907)
        tensor = ctypes.c_void_p()
        self.assertEqual(dnn.file.cudnnCreateTensorDescriptor(ctypes.byref(tensor)), 0)
        self.assertEqual(dnn.file.cudnnSetTensor4dDescriptor(tensor, 0, 0, 1, -1, 1, 1), 3)
        self.assertEqual(dnn.file.cudnnBackendFinalize(None), 3)  # a case of it in cuDNN 9
        self.assertEqual(dnn.file.cudnnSetRNNMatrixMathType(None, 0), 9)
        name = ctypes.CFUNCTYPE(ctypes.c_char_p, ctypes.c_int)(("cudnnGetErrorString", dnn.file))
        self.assertEqual(name(9), b"CUDNN_STATUS_NOT_SUPPORTED")
        self.assertEqual(name(3000), b"CUDNN_UNKNOWN_STATUS")

    def test_a_product_whose_descriptor_has_its_older_size(self):
        room = np.full(32, 7, np.uint64)
        lt.MatmulDescInit_internal(room, 184, "COMPUTE_32F", "R_32F")
        lt.MatmulDescSetAttribute(room, "MATMUL_DESC_TRANSA", np.int32(lt.value("OP_T")), 4)
        with self.fails(lt, "STATUS_INVALID_VALUE"):
            lt.MatmulDescSetAttribute(room, "MATMUL_DESC_A_SCALE_MODE", np.int32(0), 4)
        a, c = random(np.float32, 4, 4), blank(np.float32, 4, 4)
        layout = lt.output("MatrixLayoutCreate", "R_32F", 4, 4, c.ld, at=0)
        operands = (padded(a), layout, padded(a), layout, ZERO, c, layout, c, layout)
        lt.Matmul(lt.output("Create"), room, ONE, *operands, None, None, 0, None)
        self.close(c, wide(a).T @ a)
        self.equal(room[23:], 7)

    def test_a_preference_has_the_attributes_that_were_dropped(self):
        pointer_modes, found = 10, np.uint32([0])
        preference = lt.output("MatmulPreferenceCreate")
        lt.MatmulPreferenceGetAttribute(preference, pointer_modes, found, 4, None)
        self.equal(found, 3)
        newer = Library("cublasLt", "cublasLt.h")
        with self.fails(lt, "STATUS_INVALID_VALUE"):
            preference = newer.output("MatmulPreferenceCreate")
            newer.MatmulPreferenceSetAttribute(preference, pointer_modes, found, 4)


if __name__ == "__main__":
    unittest.main()
