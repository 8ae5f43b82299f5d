// Copies of vectors and matrices between the host and the device.
#include "api/cublas/arguments.h"

namespace anywarp::math::cublas {
namespace {

void copyColumns(const Stream& stream, int64_t rows, int64_t columns, int64_t elementBytes,
                 const void* from, int64_t fromLeading, void* to, int64_t toLeading) {
  expectSizes({rows, columns});
  expect(elementBytes > 0 && fromLeading > 0 && toLeading > 0);
  const auto end = [&](const void* data, int64_t leading) {
    const uint64_t pitch = (columns == 1 ? rows : leading) * elementBytes;
    return CopyEnd{.base = addressOf(data), .pitch = pitch};
  };
  Extent extent{static_cast<uint64_t>(rows * elementBytes), static_cast<uint64_t>(columns)};
  CopyOperation copy{end(to, toLeading), end(from, fromLeading), extent};
  if (fromLeading == rows && toLeading == rows) {
    copy.extent = {extent.rowBytes * extent.rows};
    copy.destination.pitch = copy.source.pitch = 0;
  }
  stream.copy(copy);
}

}  // namespace

void transferVector(int64_t size, int64_t elementBytes, const void* from, int64_t fromStep,
                    void* to, int64_t toStep) {
  copyColumns(Stream().awaited(), 1, size, elementBytes, from, fromStep, to, toStep);
}
SERVE(cublasSetVector, transferVector);
SERVE(cublasGetVector, transferVector);
SERVE(cublasSetVector_64, transferVector);
SERVE(cublasGetVector_64, transferVector);

void transferVectorLater(int64_t size, int64_t elementBytes, const void* from, int64_t fromStep,
                         void* to, int64_t toStep, cudaStream_t stream) {
  copyColumns(Stream(stream), 1, size, elementBytes, from, fromStep, to, toStep);
}
SERVE(cublasSetVectorAsync, transferVectorLater);
SERVE(cublasGetVectorAsync, transferVectorLater);
SERVE(cublasSetVectorAsync_64, transferVectorLater);
SERVE(cublasGetVectorAsync_64, transferVectorLater);

void transferMatrix(int64_t rows, int64_t columns, int64_t elementBytes, const void* from,
                    int64_t fromLeading, void* to, int64_t toLeading) {
  copyColumns(Stream().awaited(), rows, columns, elementBytes, from, fromLeading, to, toLeading);
}
SERVE(cublasSetMatrix, transferMatrix);
SERVE(cublasGetMatrix, transferMatrix);
SERVE(cublasSetMatrix_64, transferMatrix);
SERVE(cublasGetMatrix_64, transferMatrix);

void transferMatrixLater(int64_t rows, int64_t columns, int64_t elementBytes, const void* from,
                         int64_t fromLeading, void* to, int64_t toLeading, cudaStream_t stream) {
  copyColumns(Stream(stream), rows, columns, elementBytes, from, fromLeading, to, toLeading);
}
SERVE(cublasSetMatrixAsync, transferMatrixLater);
SERVE(cublasGetMatrixAsync, transferMatrixLater);
SERVE(cublasSetMatrixAsync_64, transferMatrixLater);
SERVE(cublasGetMatrixAsync_64, transferMatrixLater);

}  // namespace anywarp::math::cublas
