// We need no workspace from the program, so a query for one only checks its handle.
#include "api/cudnn/arguments.h"

namespace anywarp::math::cudnn {

void convolutionWorkspace(Handle& /*handle*/, Unused /*aLayout*/, Unused /*bLayout*/,
                          Unused /*options*/, Unused /*resultLayout*/, Unused /*algorithm*/,
                          size_t* bytes) {
  pointee(bytes) = 0;
}
SERVE(cudnnGetConvolutionForwardWorkspaceSize, convolutionWorkspace);
SERVE(cudnnGetConvolutionBackwardDataWorkspaceSize, convolutionWorkspace);
SERVE(cudnnGetConvolutionBackwardFilterWorkspaceSize, convolutionWorkspace);

void trainingWorkspace(Handle& /*handle*/, Unused /*mode*/, Unused /*bnOps*/, Unused /*xDesc*/,
                       Unused /*zDesc*/, Unused /*yDesc*/, Unused /*vectorDesc*/,
                       Unused /*activationDesc*/, size_t* bytes) {
  pointee(bytes) = 0;
}
SERVE(cudnnGetBatchNormalizationForwardTrainingExWorkspaceSize, trainingWorkspace);

void normBackwardWorkspace(Handle& /*handle*/, Unused /*mode*/, Unused /*bnOps*/, Unused /*xDesc*/,
                           Unused /*yDesc*/, Unused /*dyDesc*/, Unused /*dzDesc*/,
                           Unused /*dxDesc*/, Unused /*vectorDesc*/, Unused /*activationDesc*/,
                           size_t* bytes) {
  pointee(bytes) = 0;
}
SERVE(cudnnGetBatchNormalizationBackwardExWorkspaceSize, normBackwardWorkspace);

void trainingReserve(Handle& /*handle*/, Unused /*mode*/, Unused /*bnOps*/,
                     Unused /*activationDesc*/, Unused /*xDesc*/, size_t* bytes) {
  pointee(bytes) = 0;
}
SERVE(cudnnGetBatchNormalizationTrainingExReserveSpaceSize, trainingReserve);

void hostLabelsWorkspace(Handle& /*handle*/, Unused /*probsDesc*/, Unused /*gradientsDesc*/,
                         Unused /*labels*/, Unused /*labelLengths*/, Unused /*inputLengths*/,
                         Unused /*algorithm*/, Unused /*ctcLossDesc*/, size_t* bytes) {
  pointee(bytes) = 0;
}
SERVE(cudnnGetCTCLossWorkspaceSize, hostLabelsWorkspace);

void deviceLabelsWorkspace(Handle& /*handle*/, Unused /*algorithm*/, Unused /*ctcLossDesc*/,
                           Unused /*probsDesc*/, Unused /*gradientsDesc*/, size_t* bytes) {
  pointee(bytes) = 0;
}
SERVE(cudnnGetCTCLossWorkspaceSize_v8, deviceLabelsWorkspace);

}  // namespace anywarp::math::cudnn
