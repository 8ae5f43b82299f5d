#include "api/cudnn/arguments.h"

namespace anywarp::math::cudnn {

/// Serves cudnnGetVersion
size_t getVersion(Version version) { return version.number(10000); }

/// Serves cudnnGetCudartVersion
size_t getRuntimeVersion() { return Version{.cuda = 12}.runtime(); }

/// Serves cudnnGetMaxDeviceVersion
size_t getNewestDevice() { return CUDNN_MAX_DEVICE_VERSION; }

/// Serves cudnnGetProperty
void getProperty(Version version, libraryPropertyType part, int* output) {
  pointee(output) = version.property(part);
}

/// Serves cudnn{Graph,Ops,Cnn,Adv}VersionCheck
/// All parts are one library, so they agree.
void checkVersions() {}

/// Serves cudnnGetErrorString
const char* nameOfStatus(cudnnStatus_t status) {
  switch (CUDNN_STATUS_CATEGORY(status)) {
    case CUDNN_STATUS_SUCCESS:
      return "CUDNN_STATUS_SUCCESS";
    case CUDNN_STATUS_CATEGORY(CUDNN_STATUS_NOT_INITIALIZED):
      return "CUDNN_STATUS_NOT_INITIALIZED";
    case CUDNN_STATUS_BAD_PARAM:
      return "CUDNN_STATUS_BAD_PARAM";
    case CUDNN_STATUS_NOT_SUPPORTED:
      return "CUDNN_STATUS_NOT_SUPPORTED";
    case CUDNN_STATUS_INTERNAL_ERROR:
      return status == CUDNN_STATUS_ALLOC_FAILED ? "CUDNN_STATUS_ALLOC_FAILED"
                                                 : "CUDNN_STATUS_INTERNAL_ERROR";
    case CUDNN_STATUS_EXECUTION_FAILED:
      return "CUDNN_STATUS_EXECUTION_FAILED";
    default:
      return "CUDNN_UNKNOWN_STATUS";
  }
}

/// Accepts cudnnGetLastErrorString
/// The reason has been printed.
void getLastReason(char* message, size_t room) {
  if (room > 0) {
    pointee(message) = '\0';
  }
}

/// Serves cudnnCreate
void create(NewHandle output) {
  openDevice();
  output.hold(Handle{});
}

/// Serves cudnnDestroy
void destroy(Handle& handle) { handles<Handle>().remove(&handle); }

/// Serves cudnnSetStream
void setStream(Handle& handle, cudaStream_t stream) { handle.stream = Stream(stream); }

/// Serves cudnnGetStream
void getStream(Handle& handle, cudaStream_t* output) {
  pointee(output) = static_cast<cudaStream_t>(handle.stream.handle());
}

/// Serves cudnnGetConvolution{Forward,BackwardData,BackwardFilter}WorkspaceSize[-1]
///   cudnnGetBatchNormalization{ForwardTraining,Backward}ExWorkspaceSize[-1]
///   cudnnGetBatchNormalizationTrainingExReserveSpaceSize[-1]
///   cudnnGetCTCLossWorkspaceSize{,_v8}[-1]
void getWorkspaceSize(size_t* bytes) { pointee(bytes) = 0; }

}  // namespace anywarp::math::cudnn
