// Writing and awaiting words of memory in a stream's order.
#include "api/driver/stream_values.h"

#include "api/objects.h"
#include "runtime/graph/plan.h"

namespace anywarp {
namespace {

using namespace api;
using Action = ValueStep::Action;

Action waitAction(unsigned flags) {
  switch (flags & ~CU_STREAM_WAIT_VALUE_FLUSH) {
    case CU_STREAM_WAIT_VALUE_GEQ:
      return Action::WaitAtLeast;
    case CU_STREAM_WAIT_VALUE_EQ:
      return Action::WaitEqual;
    case CU_STREAM_WAIT_VALUE_AND:
      return Action::WaitAnd;
    case CU_STREAM_WAIT_VALUE_NOR:
      return Action::WaitNor;
    default:
      reject(Status::InvalidValue);
  }
}

ValueStep stepFrom(const auto& request, Action action, bool wide) {
  const ValueStep step{action, request.address, wide ? request.value64 : request.value,
                       wide ? 8U : 4U};
  expect(step.address % step.bytes == 0);
  checkFill({{step.address}, {step.bytes}});
  return step;
}

void enqueueOne(CUstream stream, CUstreamBatchMemOpType type, CUdeviceptr address, uint64_t value,
                unsigned flags) {
  // A write's members lie where a wait's do.
  CUstreamBatchMemOpParams request{};
  request.waitValue.operation = type;
  request.waitValue.address = address;
  request.waitValue.value64 = value;
  request.waitValue.flags = flags;
  driver::cuStreamBatchMemOp_v2(stream, 1, &request, 0);
}

}  // namespace

ValueOperation api::valueOperationFrom(std::span<const CUstreamBatchMemOpParams> requests) {
  const std::span<const std::byte> bytes = std::as_bytes(requests);
  ValueOperation operation{.description = {bytes.begin(), bytes.end()}};
  for (const CUstreamBatchMemOpParams& request : requests) {
    const CUstreamBatchMemOpType type = request.operation;
    if (type == CU_STREAM_MEM_OP_WAIT_VALUE_32 || type == CU_STREAM_MEM_OP_WAIT_VALUE_64) {
      operation.steps.push_back(stepFrom(request.waitValue, waitAction(request.waitValue.flags),
                                         type == CU_STREAM_MEM_OP_WAIT_VALUE_64));
    } else if (type == CU_STREAM_MEM_OP_WRITE_VALUE_32 || type == CU_STREAM_MEM_OP_WRITE_VALUE_64) {
      operation.steps.push_back(
          stepFrom(request.writeValue, Action::Write, type == CU_STREAM_MEM_OP_WRITE_VALUE_64));
    } else {
      // A queue's commands are already ordered and visible.
      expect(type == CU_STREAM_MEM_OP_BARRIER || type == CU_STREAM_MEM_OP_FLUSH_REMOTE_WRITES);
    }
  }
  return operation;
}

void driver::cuStreamBatchMemOp_v2(CUstream stream, unsigned count,
                                   CUstreamBatchMemOpParams* requests, unsigned flags) {
  expect(flags == 0);
  enqueue(*streamFor(stream), valueOperationFrom(listOf(requests, count)));
}

void driver::cuStreamWaitValue32_v2(CUstream stream, CUdeviceptr address, cuuint32_t value,
                                    unsigned flags) {
  enqueueOne(stream, CU_STREAM_MEM_OP_WAIT_VALUE_32, address, value, flags);
}

void driver::cuStreamWaitValue64_v2(CUstream stream, CUdeviceptr address, cuuint64_t value,
                                    unsigned flags) {
  enqueueOne(stream, CU_STREAM_MEM_OP_WAIT_VALUE_64, address, value, flags);
}

void driver::cuStreamWriteValue32_v2(CUstream stream, CUdeviceptr address, cuuint32_t value,
                                     unsigned flags) {
  enqueueOne(stream, CU_STREAM_MEM_OP_WRITE_VALUE_32, address, value, flags);
}

void driver::cuStreamWriteValue64_v2(CUstream stream, CUdeviceptr address, cuuint64_t value,
                                     unsigned flags) {
  enqueueOne(stream, CU_STREAM_MEM_OP_WRITE_VALUE_64, address, value, flags);
}

}  // namespace anywarp
