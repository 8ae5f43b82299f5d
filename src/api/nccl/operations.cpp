#include <cstring>

#include "api/coverage.h"
#include "api/nccl/group.h"
#include "runtime/rejection.h"

namespace anywarp {
namespace {

using collectives::Element;
using collectives::Reduction;
using Kind = collectives::Operation::Kind;
using nccl::demand;

struct Arguments {
  const void* input;
  void* output;
  size_t count;
  ncclDataType_t type;
  int peer = 0;
  ncclRedOp_t reduction = ncclSum;
};

Element elementFor(ncclDataType_t type) {
  demand(type >= 0 && type < ncclNumTypes, "there is no such data type");
  return static_cast<Element>(type);
}

void setReduction(collectives::Transfer& transfer, nccl::Rank& rank, const Arguments& given) {
  if (given.reduction >= 0 && given.reduction < ncclNumOps) {
    transfer.operation.reduction = static_cast<Reduction>(given.reduction);
    return;
  }
  const std::scoped_lock lock(rank.mutex);
  const auto found = rank.operators.find(given.reduction);
  demand(found != rank.operators.end(), "this communicator has no such operator");
  demand(found->second.type == given.type, "the operator was made for another data type");
  transfer.operation.reduction = Reduction::ScaledSum;
  transfer.operation.scale = found->second.scale;
  transfer.scale = found->second.scaleOnDevice;
}

void submit(const char* name, Kind kind, const Arguments& given, ncclComm_t handle,
            cudaStream_t stream) {
  constexpr uint64_t kMostElements = uint64_t{1} << 44;
  const std::shared_ptr<nccl::Rank> rank = nccl::rankFor(handle);
  collectives::Communicator& communicator = *rank->communicator;
  demand(given.peer >= 0 && std::cmp_less(given.peer, communicator.size()),
         "the root or peer is not a rank of this communicator");
  demand(given.count < kMostElements, "the count is more than any memory holds");
  collectives::Transfer transfer{
      {kind, given.count, elementFor(given.type), static_cast<uint32_t>(given.peer)},
      reinterpret_cast<Address>(given.input),
      reinterpret_cast<Address>(given.output)};
  setReduction(transfer, *rank, given);
  const collectives::Operation& operation = transfer.operation;
  demand((given.input != nullptr ||
          operation.inputBytes(communicator.rank(), communicator.size()) == 0) &&
             (given.output != nullptr ||
              operation.outputBytes(communicator.rank(), communicator.size()) == 0),
         "a buffer is null");
  if (const auto failure = communicator.state().failure) {
    throw collectives::Failure(*failure);
  }
  if (given.count != 0) {
    nccl::addToGroup({name, rank, stream, transfer});
  }
}

}  // namespace

void nccl::ncclAllReduce(const void* input, void* output, size_t count, ncclDataType_t type,
                         ncclRedOp_t reduction, ncclComm_t rank, cudaStream_t stream) {
  submit(__func__, Kind::AllReduce, {input, output, count, type, 0, reduction}, rank, stream);
}

void nccl::ncclReduce(const void* input, void* output, size_t count, ncclDataType_t type,
                      ncclRedOp_t reduction, int root, ncclComm_t rank, cudaStream_t stream) {
  submit(__func__, Kind::Reduce, {input, output, count, type, root, reduction}, rank, stream);
}

void nccl::ncclReduceScatter(const void* input, void* output, size_t count, ncclDataType_t type,
                             ncclRedOp_t reduction, ncclComm_t rank, cudaStream_t stream) {
  submit(__func__, Kind::ReduceScatter, {input, output, count, type, 0, reduction}, rank, stream);
}

void nccl::ncclBroadcast(const void* input, void* output, size_t count, ncclDataType_t type,
                         int root, ncclComm_t rank, cudaStream_t stream) {
  submit(__func__, Kind::Broadcast, {input, output, count, type, root}, rank, stream);
}

void nccl::ncclBcast(void* data, size_t count, ncclDataType_t type, int root, ncclComm_t rank,
                     cudaStream_t stream) {
  submit(__func__, Kind::Broadcast, {data, data, count, type, root}, rank, stream);
}

void nccl::ncclAllGather(const void* input, void* output, size_t count, ncclDataType_t type,
                         ncclComm_t rank, cudaStream_t stream) {
  submit(__func__, Kind::AllGather, {input, output, count, type}, rank, stream);
}

void nccl::ncclAlltoAll(const void* input, void* output, size_t count, ncclDataType_t type,
                        ncclComm_t rank, cudaStream_t stream) {
  submit(__func__, Kind::AllToAll, {input, output, count, type}, rank, stream);
}

void nccl::ncclGather(const void* input, void* output, size_t count, ncclDataType_t type, int root,
                      ncclComm_t rank, cudaStream_t stream) {
  submit(__func__, Kind::Gather, {input, output, count, type, root}, rank, stream);
}

void nccl::ncclScatter(const void* input, void* output, size_t count, ncclDataType_t type, int root,
                       ncclComm_t rank, cudaStream_t stream) {
  submit(__func__, Kind::Scatter, {input, output, count, type, root}, rank, stream);
}

void nccl::ncclSend(const void* input, size_t count, ncclDataType_t type, int peer, ncclComm_t rank,
                    cudaStream_t stream) {
  submit(__func__, Kind::Send, {input, nullptr, count, type, peer}, rank, stream);
}

void nccl::ncclRecv(void* output, size_t count, ncclDataType_t type, int peer, ncclComm_t rank,
                    cudaStream_t stream) {
  submit(__func__, Kind::Receive, {nullptr, output, count, type, peer}, rank, stream);
}

void nccl::ncclRedOpCreatePreMulSum(ncclRedOp_t* reduction, void* scale, ncclDataType_t type,
                                    ncclScalarResidence_t residence, ncclComm_t handle) {
  const std::shared_ptr<Rank> rank = rankFor(handle);
  const uint64_t bytes = sizeOf(elementFor(type));
  expect(reduction != nullptr && scale != nullptr);
  Rank::Operator made{type};
  if (residence == ncclScalarHostImmediate) {
    std::memcpy(&made.scale, scale, bytes);
  } else {
    expect(residence == ncclScalarDevice);
    made.scaleOnDevice = reinterpret_cast<Address>(scale);
  }
  const std::scoped_lock lock(rank->mutex);
  const int number = rank->operators.empty() ? ncclNumOps : rank->operators.rbegin()->first + 1;
  rank->operators.emplace(number, made);
  *reduction = static_cast<ncclRedOp_t>(number);
}

void nccl::ncclRedOpDestroy(ncclRedOp_t reduction, ncclComm_t handle) {
  const std::shared_ptr<Rank> rank = rankFor(handle);
  const std::scoped_lock lock(rank->mutex);
  demand(rank->operators.erase(reduction) != 0, "this communicator has no such operator");
}

/// All memory is staged.
NO_EFFECT void nccl::ncclCommRegister(ncclComm_t rank, void* /*buffer*/, size_t /*bytes*/,
                                      void** handle) {
  rankFor(rank);
  pointee(handle) = nullptr;
}

NO_EFFECT void nccl::ncclCommDeregister(ncclComm_t rank, void* /*handle*/) { rankFor(rank); }

/// There is no window, as with NCCL where the ranks cannot map each other's memory.
NO_EFFECT void nccl::ncclCommWindowRegister(ncclComm_t rank, void* /*buffer*/, size_t /*bytes*/,
                                            ncclWindow_t* window, int /*flags*/) {
  rankFor(rank);
  pointee(window) = nullptr;
}

NO_EFFECT void nccl::ncclCommWindowDeregister(ncclComm_t rank, ncclWindow_t /*window*/) {
  rankFor(rank);
}

}  // namespace anywarp
