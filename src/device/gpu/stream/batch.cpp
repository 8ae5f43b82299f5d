#include "device/gpu/stream/batch.h"

#include <cstring>
#include <utility>

#include "device/host/resources.h"

namespace anywarp::gpu {
namespace {

/// The device should not wait long for the host to record a batch.
constexpr size_t kMostDispatches = 64;

void abandonIfLost(Hardware& hardware, auto action) {
  try {
    action();
  } catch (const Error& error) {
    if (error.status() == Status::LaunchFailed) {
      hardware.abandon(error);
    }
    throw;
  }
}

}  // namespace

Batch::Batch(Hardware& hardware, Engine engine)
    : hardware_(hardware),
      engine_(engine),
      commands_(hardware.createCommandList(engine)),
      staging_(hardware) {}

bool Batch::admit(const Demand& demand) {
  const bool tooLong =
      nanoseconds_ != 0 && nanoseconds_ + demand.nanoseconds > kSubmissionNanoseconds;
  if (demand.engine != engine_ || tooLong || demand.stagingBytes > staging_.room() ||
      dispatches_.size() == kMostDispatches || timestamps_ == CommandList::kMostTimestamps) {
    return false;
  }
  nanoseconds_ += demand.nanoseconds;
  return true;
}

void Batch::copy(const Buffer& from, const Buffer& to, CopyRegion region) {
  if (!copies_.empty() && (&from != from_ || &to != to_)) {
    endTransfer();
  }
  from_ = &from;
  to_ = &to;
  copies_.push_back(region);
}

void Batch::fill(const Buffer& buffer, FillRegion region, uint32_t word) {
  if (!fills_.empty() && (&buffer != filled_ || word != word_)) {
    endTransfer();
  }
  filled_ = &buffer;
  word_ = word;
  fills_.push_back(region);
}

void Batch::endTransfer() {
  if (!copies_.empty()) {
    commands_->copy(*from_, *to_, std::exchange(copies_, {}));
  }
  if (!fills_.empty()) {
    commands_->fill(*filled_, std::exchange(fills_, {}), word_);
  }
}

const Buffer& Batch::report() {
  if (!report_) {
    report_ = hardware_.allocateMapped(sizeof(Report));
    std::memset(report_->mapped(), 0, offsetof(Report, messages));
  }
  return *report_;
}

void Batch::dispatch(std::shared_ptr<const Dispatch> dispatch, const GridPart& part) {
  Bindings bindings{.part = part, .number = static_cast<uint32_t>(dispatches_.size())};
  if (dispatch->readsArgumentsFromMemory) {
    bindings.arguments = staging_.buffer().address() +
                         staging_.upload(dispatch->arguments.data(), dispatch->arguments.size());
  }
  if (dispatch->reports) {
    bindings.report = report().address();
  }
  commands_->dispatch(*dispatches_.emplace_back(std::move(dispatch)), bindings);
}

void Batch::dispatchMeasured(std::shared_ptr<const Dispatch> dispatch, const GridPart& part,
                             Workload workload) {
  Measurement& measurement = measurement_.emplace(Measurement{workload, part.size.count()});
  const auto stamp = [&](std::shared_ptr<uint64_t>& time) {
    if (hardware_.specification().hasTimestamps) {
      timestamp(time = std::make_shared<uint64_t>());
    }
  };
  stamp(measurement.start);
  this->dispatch(std::move(dispatch), part);
  stamp(measurement.end);
}

void Batch::timestamp(std::shared_ptr<uint64_t> nanoseconds) {
  commands_->timestamp(std::move(nanoseconds));
  ++timestamps_;
}

void Batch::submit(const void* feed) {
  endTransfer();
  commands_->setOwner(feed);
  submittedAt_ = host::monotonicNanoseconds();
  abandonIfLost(hardware_, [&] { commands_->submit(); });
}

void Batch::finish(const TextReader& readText) {
  abandonIfLost(hardware_, [&] { commands_->wait(); });
  learnPace(host::monotonicNanoseconds() - submittedAt_);
  staging_.finishDownloads();
  if (report_ && !dispatches_.empty()) {
    const ReportReader reader(*reinterpret_cast<Report*>(report_->mapped()), dispatches_,
                              hardware_.specification().api);
    reader.print(readText);
    if (const std::optional<Error> fault = reader.fault()) {
      throw Error(*fault);
    }
  }
}

/// The host's time includes the batches that were ahead, and so errs on the safe side.
void Batch::learnPace(uint64_t hostNanoseconds) const {
  if (measurement_) {
    const auto& [workload, blocks, start, end] = *measurement_;
    dispatches_.front()->kernel->pace.note(
        workload, blocks, start ? std::min(*end - *start, hostNanoseconds) : hostNanoseconds);
  } else if (hostNanoseconds > 4 * kSubmissionNanoseconds) {
    for (const std::shared_ptr<const Dispatch>& dispatch : dispatches_) {
      dispatch->kernel->pace.forget();
    }
  }
}

void Batch::clear() {
  commands_->clear();
  staging_.clear();
  copies_.clear();
  fills_.clear();
  dispatches_.clear();
  measurement_.reset();
  nanoseconds_ = 0;
  timestamps_ = 0;
}

std::unique_ptr<Batch> BatchPool::take(Engine engine) {
  const std::scoped_lock lock(mutex_);
  if (const std::optional<Error> loss = hardware_.loss()) {
    throw Error(*loss);
  }
  std::vector<std::unique_ptr<Batch>>& idle = idle_.at(static_cast<size_t>(engine));
  if (idle.empty()) {
    return std::make_unique<Batch>(hardware_, engine);
  }
  std::unique_ptr<Batch> batch = std::move(idle.back());
  idle.pop_back();
  return batch;
}

void BatchPool::giveBack(std::unique_ptr<Batch> batch) {
  batch->clear();
  const std::scoped_lock lock(mutex_);
  idle_.at(static_cast<size_t>(batch->engine())).push_back(std::move(batch));
}

}  // namespace anywarp::gpu
