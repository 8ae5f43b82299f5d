#include "api/cusparse/arguments.h"

namespace anywarp::math::cusparse {
namespace {

/// In the order of their values.
constexpr auto kStatusTexts = std::to_array<std::pair<const char*, const char*>>({
    {"CUSPARSE_STATUS_SUCCESS", "success"},
    {"CUSPARSE_STATUS_NOT_INITIALIZED", "initialization error"},
    {"CUSPARSE_STATUS_ALLOC_FAILED", "out of memory"},
    {"CUSPARSE_STATUS_INVALID_VALUE", "invalid value"},
    {"CUSPARSE_STATUS_ARCH_MISMATCH", "architecture mismatch"},
    {"CUSPARSE_STATUS_MAPPING_ERROR", "texture memory mapping error"},
    {"CUSPARSE_STATUS_EXECUTION_FAILED", "kernel launch failure"},
    {"CUSPARSE_STATUS_INTERNAL_ERROR", "internal error"},
    {"CUSPARSE_STATUS_MATRIX_TYPE_NOT_SUPPORTED", "matrix type not supported"},
    {"CUSPARSE_STATUS_ZERO_PIVOT", "zero pivot"},
    {"CUSPARSE_STATUS_NOT_SUPPORTED", "operation not supported"},
    {"CUSPARSE_STATUS_INSUFFICIENT_RESOURCES", "insufficient resources"},
    {"unrecognized error code", "unrecognized error code"},
});

const auto& textsOf(cusparseStatus_t status) {
  return kStatusTexts[std::min<size_t>(static_cast<unsigned>(status), kStatusTexts.size() - 1)];
}

}  // namespace

constinit const StatusCodes kStatusCodes{
    CUSPARSE_STATUS_INVALID_VALUE,    CUSPARSE_STATUS_NOT_INITIALIZED,
    CUSPARSE_STATUS_ALLOC_FAILED,     CUSPARSE_STATUS_NOT_SUPPORTED,
    CUSPARSE_STATUS_EXECUTION_FAILED, CUSPARSE_STATUS_INTERNAL_ERROR};

void create(NewHandle output) {
  openDevice();
  output.hold(Handle{});
}
SERVE(cusparseCreate, create);

void destroy(Handle& handle) { handles<Handle>().remove(&handle); }
SERVE(cusparseDestroy, unlessNull(destroy, CUSPARSE_STATUS_SUCCESS));

void getVersion(Version version, Unused /*handle*/, int* output) {
  pointee(output) = version.number(1000);
}
SERVE_BY_RELEASE(cusparseGetVersion, unlessNull(getVersion, CUSPARSE_STATUS_INVALID_VALUE));

void getProperty(Version version, libraryPropertyType part, int* output) {
  pointee(output) = version.property(part);
}
SERVE_BY_RELEASE(cusparseGetProperty, getProperty);

const char* statusName(cusparseStatus_t status) { return textsOf(status).first; }
SERVE(cusparseGetErrorName, statusName);

const char* statusDescription(cusparseStatus_t status) { return textsOf(status).second; }
SERVE(cusparseGetErrorString, statusDescription);

void setStream(Handle& handle, cudaStream_t stream) { handle.stream = Stream(stream); }
SERVE(cusparseSetStream, unlessNull(setStream, CUSPARSE_STATUS_INVALID_VALUE));

void getStream(Handle& handle, cudaStream_t* stream) {
  pointee(stream) = static_cast<cudaStream_t>(handle.stream.handle());
}
SERVE(cusparseGetStream, unlessNull(getStream, CUSPARSE_STATUS_INVALID_VALUE));

void setPointerMode(Handle& handle, cusparsePointerMode_t mode) {
  handle.scalarsOnDevice = choose("pointer mode", mode, {false, true});
}
SERVE(cusparseSetPointerMode, unlessNull(setPointerMode, CUSPARSE_STATUS_INVALID_VALUE));

void getPointerMode(Handle& handle, cusparsePointerMode_t* mode) {
  pointee(mode) = static_cast<cusparsePointerMode_t>(handle.scalarsOnDevice);
}
SERVE(cusparseGetPointerMode, unlessNull(getPointerMode, CUSPARSE_STATUS_INVALID_VALUE));

void createProperties(NewHandle output) { output.hold(Properties{}); }
SERVE(cusparseCreateMatDescr, createProperties);

void destroyProperties(Properties& properties) { handles<Properties>().remove(&properties); }
SERVE(cusparseDestroyMatDescr, unlessNull(destroyProperties, CUSPARSE_STATUS_SUCCESS));

void setKind(Properties& properties, cusparseMatrixType_t kind) {
  expect(static_cast<unsigned>(kind) <= CUSPARSE_MATRIX_TYPE_TRIANGULAR);
  properties.kind = kind;
}
SERVE(cusparseSetMatType, unlessNull(setKind, CUSPARSE_STATUS_NOT_INITIALIZED));

void setTriangle(Properties& properties, Triangle triangle) { properties.triangle = triangle; }
SERVE(cusparseSetMatFillMode, unlessNull(setTriangle, CUSPARSE_STATUS_NOT_INITIALIZED));

void setDiagonal(Properties& properties, Diagonal diagonal) { properties.diagonal = diagonal; }
SERVE(cusparseSetMatDiagType, unlessNull(setDiagonal, CUSPARSE_STATUS_NOT_INITIALIZED));

void setBase(Properties& properties, int64_t base) { properties.base = base; }
SERVE(cusparseSetMatIndexBase, unlessNull(setBase, CUSPARSE_STATUS_NOT_INITIALIZED));

cusparseMatrixType_t kindOf(Properties& properties) { return properties.kind; }
SERVE(cusparseGetMatType, unlessNull(kindOf, -1));

cusparseFillMode_t triangleOf(Properties& properties) {
  return static_cast<cusparseFillMode_t>(properties.triangle == Triangle::Upper);
}
SERVE(cusparseGetMatFillMode, unlessNull(triangleOf, -1));

cusparseDiagType_t diagonalOf(Properties& properties) {
  return static_cast<cusparseDiagType_t>(properties.diagonal == Diagonal::Unit);
}
SERVE(cusparseGetMatDiagType, unlessNull(diagonalOf, -1));

cusparseIndexBase_t baseOf(Properties& properties) {
  return static_cast<cusparseIndexBase_t>(properties.base);
}
SERVE(cusparseGetMatIndexBase, unlessNull(baseOf, -1));

void createProgress(NewHandle output) { output.hold(Progress{}); }
SERVE(cusparseCreateCsrilu02Info, createProgress);
SERVE(cusparseCreateBsrilu02Info, createProgress);
SERVE(cusparseCreateCsric02Info, createProgress);
SERVE(cusparseCreateBsric02Info, createProgress);
SERVE(cusparseCreateBsrsv2Info, createProgress);
SERVE(cusparseCreateBsrsm2Info, createProgress);
SERVE(cusparseSpSV_createDescr, unlessNull(createProgress, CUSPARSE_STATUS_INVALID_VALUE));
SERVE(cusparseSpSM_createDescr, unlessNull(createProgress, CUSPARSE_STATUS_INVALID_VALUE));
SERVE(cusparseSpGEMM_createDescr, unlessNull(createProgress, CUSPARSE_STATUS_INVALID_VALUE));

void destroyProgress(const void* handle) { expect(handles<Progress>().remove(handle) != nullptr); }
SERVE(cusparseDestroyCsrilu02Info, unlessNull(destroyProgress, CUSPARSE_STATUS_SUCCESS));
SERVE(cusparseDestroyBsrilu02Info, unlessNull(destroyProgress, CUSPARSE_STATUS_SUCCESS));
SERVE(cusparseDestroyCsric02Info, unlessNull(destroyProgress, CUSPARSE_STATUS_SUCCESS));
SERVE(cusparseDestroyBsric02Info, unlessNull(destroyProgress, CUSPARSE_STATUS_SUCCESS));
SERVE(cusparseDestroyBsrsv2Info, unlessNull(destroyProgress, CUSPARSE_STATUS_SUCCESS));
SERVE(cusparseDestroyBsrsm2Info, unlessNull(destroyProgress, CUSPARSE_STATUS_SUCCESS));
SERVE(cusparseSpSV_destroyDescr, unlessNull(destroyProgress, CUSPARSE_STATUS_SUCCESS));
SERVE(cusparseSpSM_destroyDescr, unlessNull(destroyProgress, CUSPARSE_STATUS_SUCCESS));
SERVE(cusparseSpGEMM_destroyDescr, unlessNull(destroyProgress, CUSPARSE_STATUS_SUCCESS));

}  // namespace anywarp::math::cusparse
