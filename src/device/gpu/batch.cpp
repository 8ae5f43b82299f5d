#include "device/gpu/batch.h"

#include <array>
#include <cstring>
#include <utility>

#include "device/gpu/report.h"
#include "device/host/resources.h"

namespace anywarp::gpu {
namespace {

/// A long submission is taken for a hang, and its first results come late.
constexpr size_t kMostDispatches = 256;

}  // namespace

Batch::Batch(Hardware& hardware, const Allocator& allocator)
    : hardware_(hardware),
      allocator_(allocator),
      commands_(hardware.createCommandList()),
      staging_(hardware) {}

CommandList& Batch::record() {
  empty_ = false;
  return *commands_;
}

uint64_t Batch::stage(std::span<const std::byte> bytes) {
  if (bytes.size() > staging_.room()) {
    run();
  }
  return staging_.upload(bytes.data(), bytes.size());
}

const Buffer& Batch::report() {
  if (!report_) {
    report_ = hardware_.allocateMapped(sizeof(Report));
    std::memset(report_->mapped(), 0, offsetof(Report, messages));
  }
  return *report_;
}

void Batch::add(std::unique_ptr<Dispatch> dispatch) {
  Bindings bindings;
  if (dispatch->readsArgumentsFromMemory) {
    bindings.arguments = staging_.buffer().address() + stage(dispatch->arguments);
  }
  if (dispatch->reports) {
    bindings.report = report().address();
  }
  bindings.number = dispatches_.size();
  Dispatch& added = *dispatches_.emplace_back(std::move(dispatch));
  record().dispatch(added, bindings);
  // The texts that it prints are read afterwards, before anything else can change them.
  if (added.prints || dispatches_.size() == kMostDispatches) {
    run();
  }
}

void Batch::add(const Timestamp& timestamp) {
  if (!hardware_.specification().hasTimestamps) {
    run();
    *timestamp.nanoseconds = host::monotonicNanoseconds();
    return;
  }
  record().timestamp(timestamp.nanoseconds);
  if (++timestamps_ == CommandList::kMostTimestamps) {
    run();
  }
}

void Batch::run() {
  if (!empty_) {
    commands_->run();
  }
  staging_.finishDownloads();
  const std::vector<std::unique_ptr<Dispatch>> finished = std::move(dispatches_);
  clear();
  if (report_ && !finished.empty()) {
    readReport(finished);
  }
}

void Batch::clear() {
  commands_->clear();
  staging_.clear();
  empty_ = true;
  timestamps_ = 0;
  dispatches_.clear();
}

void Batch::readReport(std::span<const std::unique_ptr<Dispatch>> dispatches) {
  const ReportReader reader(*reinterpret_cast<Report*>(report_->mapped()), dispatches,
                            hardware_.specification().api);
  reader.print([this](Address address) { return readText(address); });
  if (const std::optional<Error> fault = reader.fault()) {
    throw Error(*fault);
  }
}

std::string Batch::readText(Address address) {
  constexpr size_t kPiece = 1024;  // less than the margin after any allocation
  std::string text;
  while (allocator_.locate(address + text.size() + kPiece).buffer != nullptr) {
    std::array<char, kPiece> piece{};
    add(Copy{{reinterpret_cast<Address>(piece.data())}, {address + text.size()}, {kPiece}});
    run();
    const size_t length = strnlen(piece.data(), kPiece);
    text.append(piece.data(), length);
    if (length < kPiece) {
      return text;
    }
  }
  return formatted("(anywarp: on {}, a text to print must be in global memory)",
                   hardware_.specification().api);
}

std::unique_ptr<Batch> BatchPool::take() {
  const std::scoped_lock lock(mutex_);
  if (idle_.empty()) {
    return std::make_unique<Batch>(hardware_, allocator_);
  }
  std::unique_ptr<Batch> batch = std::move(idle_.back());
  idle_.pop_back();
  return batch;
}

void BatchPool::giveBack(std::unique_ptr<Batch> batch) {
  batch->clear();
  const std::scoped_lock lock(mutex_);
  idle_.push_back(std::move(batch));
}

}  // namespace anywarp::gpu
