#include "schedule/scheduler.h"

#include <algorithm>

#include "machine/fault.h"
#include "schedule/symbols.h"
#include "schedule/trace.h"

namespace simulator {
namespace {

constexpr uint32_t kLongSlice = 4000;
constexpr uint32_t kShortSlice = 24;
constexpr uint32_t kLongestSpin = 200;  // instructions in a loop that only waits
constexpr size_t kIdleSlices = 1000;

template <class Visit>
void forEachCache(const std::vector<std::unique_ptr<Unit>>& units, Visit visit) {
  for (const auto& unit : units) {
    if (unit != nullptr) {
      std::ranges::for_each(unit->caches(), visit);
    }
  }
}

/// One that spins mostly does, until what it polls has changed. So does one whose stores are on
/// their way, for others to miss them.
bool givesUpTurn(const Wave& wave, Random& random) {
  return (wave.watch.isUnchanged() && !random.oneIn(32)) ||
         (!wave.held.empty() && !random.oneIn(8));
}

}  // namespace

Scheduler::Scheduler(const Processor::Options& options, const PageTables& tables)
    : target_(targetNamed(options.target)),
      pages_(tables),
      random_(options.seed),
      units_(std::max(1U, options.computeUnits / (target_.isRdna() ? 2 : 1))) {
  if (!options.countsFile.empty()) {
    countsFile_.open(options.countsFile, std::ios::app);
    if (!countsFile_) {
      throw std::invalid_argument("The simulator cannot append to " + options.countsFile);
    }
  }
}

void Scheduler::start(const Dispatch& dispatch, Processor::Completion completion) {
  launches_.emplace_back(dispatch, std::move(completion));
  mayAdmit_ = true;
}

void Scheduler::cancel(uint64_t queue) {
  for (auto launch = launches_.begin(); launch != launches_.end();) {
    if (Launch& each = *launch++; each.dispatch.queue == queue) {
      drop(each);
    }
  }
}

void Scheduler::invalidateCaches() {
  forEachCache(units_, [](Cache& cache) { cache.invalidate(Reach::Outer); });
}

void Scheduler::writeBackCaches() {
  forEachCache(units_, [](Cache& cache) { cache.writeBack(); });
}

void Scheduler::forgetCode() {
  for (auto& [allocation, code] : code_) {
    code.forget();
  }
}

void Scheduler::forgetPages(uint64_t start, uint64_t bytes) {
  forEachCache(units_, [&](Cache& cache) { cache.forget(start, bytes); });
  for (auto& [allocation, code] : code_) {
    code.forget(start, bytes);
  }
  for (ResidentWave* wave : ready_) {
    wave->watch = {};
  }
  pages_.forget();
}

void Scheduler::step() {
  if (std::exchange(mayAdmit_, false)) {
    admit();
  }
  if (ready_.empty()) {
    return;
  }
  // Mostly one of those that ran or woke lately, whose registers the host still has at hand.
  const uint32_t choices = random_.oneIn(8) ? ready_.size() : std::min<size_t>(ready_.size(), 8);
  std::swap(ready_[ready_.size() - 1 - random_.below(choices)], ready_.back());
  ResidentWave& wave = *ready_.back();
  if (givesUpTurn(wave, random_)) {
    std::swap(ready_.back(), ready_[random_.below(ready_.size())]);
    return;
  }
  ready_.pop_back();
  runWave(wave);
}

bool Scheduler::takeIdle() {
  const bool idle = idleSlices_ > kIdleSlices + 16 * ready_.size();
  idleSlices_ = idle ? 0 : idleSlices_;
  return idle;
}

// The launches take turns, so that a long one does not keep out the others.
void Scheduler::admit() {
  for (size_t refusals = 0; refusals < launches_.size();) {
    Launch& launch = launches_.front();
    launches_.splice(launches_.end(), launches_, launches_.begin());
    if (launch.code == nullptr) {
      prepare(launch);
      refusals = 0;
    } else {
      refusals = place(launch) ? 0 : refusals + 1;
    }
  }
}

void Scheduler::prepare(Launch& launch) {
  if (launch.dispatch.acquire != FenceScope::None) {
    invalidateCaches();
  }
  try {
    launch.prepare(target_, pages_, units_.size());
  } catch (Failure& failure) {
    failure.message = describe(launch) + ": " + failure.message;
    return end(launch, failure);
  }
  const Allocation allocation = launch.kernel->allocation();
  const Disassembler& disassembler =
      disassemblers_.try_emplace(allocation.lanes, target_, allocation.lanes).first->second;
  launch.code = &code_.try_emplace(allocation, target_, allocation, disassembler, pages_, opcodes_)
                     .first->second;
  launch.traced = tracesAnything() && isTraced(kernelName(pages_, launch.dispatch.descriptor));
  if (!launch.hasWorkgroups()) {
    end(launch, std::nullopt);
  }
}

bool Scheduler::place(Launch& launch) {
  Unit* unit = launch.hasWorkgroups() && launch.hasScratchForWorkgroup() ? unitWithRoom(launch.room)
                                                                         : nullptr;
  if (unit == nullptr) {
    return false;
  }
  unit->take(launch.room);
  ++launch.resident;
  Workgroup& workgroup = workgroups_.emplace_front(&launch, unit);
  workgroup.self = workgroups_.begin();
  // LLVM widens a load as far as its alignment.
  workgroup.shared.resize((launch.dispatch.groupBytes + 15) & ~15U);
  random_.fill(workgroup.shared);

  Position position = launch.nextWorkgroup(random_);
  const unsigned half = random_.below(2);
  for (; position.wave < position.waves; ++position.wave) {
    if (spareWaves_.empty()) {
      spareWaves_.push_back(std::make_unique<ResidentWave>());
    }
    ResidentWave& wave = *workgroup.waves.emplace_back(std::move(spareWaves_.back()));
    spareWaves_.pop_back();
    position.scratchSlot = launch.takeScratchSlot();
    wave.workgroup = &workgroup;
    wave.position = position;
    wave.waiting = wave.barrierComplete = false;
    wave.target = &target_;
    wave.random = &random_;
    wave.counts = &launch.counts;
    wave.unit = unit->number();
    wave.shared = workgroup.shared;
    wave.scalarCache = &unit->scalarCache();
    wave.vectorCache = &unit->vectorCache(launch.kernel->spansUnits() ? position.wave % 2 : half);
    launch.kernel->start(wave, position);
    ready_.push_back(&wave);
  }
  launch.counts.waves += position.waves;
  return true;
}

Unit* Scheduler::unitWithRoom(const Room& room) {
  uint32_t number = random_.below(units_.size());
  for (size_t tried = 0; tried < units_.size(); ++tried) {
    number = number + 1 == units_.size() ? 0 : number + 1;
    if (units_[number] == nullptr) {
      units_[number] = std::make_unique<Unit>(target_, pages_, number);
    }
    if (units_[number]->fits(room)) {
      return units_[number].get();
    }
  }
  return nullptr;
}

void Scheduler::runWave(ResidentWave& wave) {
  Workgroup& workgroup = *wave.workgroup;
  Launch& launch = *workgroup.launch;
  try {
    wave.watch = {};
    const uint32_t ran = wave.run(1 + random_.below(random_.oneIn(4) ? kShortSlice : kLongSlice));
    if (ran > kLongestSpin || wave.event == Wave::Event::End) {
      idleSlices_ = 0;
      wave.watch = {};
    } else if (wave.event == Wave::Event::Idle) {
      ++idleSlices_;
    }
    if (wave.event == Wave::Event::End) {
      endWave(wave);
    }
    workgroup.update(wave, ready_);
  } catch (Failure& failure) {
    const auto [x, y, z] = wave.position.workgroup;
    const auto offset = static_cast<int64_t>(wave.pc - launch.kernel->entry());
    failure.message = describe(launch) + ", workgroup (" + std::to_string(x) + ", " +
                      std::to_string(y) + ", " + std::to_string(z) + "), wave " +
                      std::to_string(wave.position.wave) + ", at entry" + (offset < 0 ? "-" : "+") +
                      hex(std::abs(offset)) + " `" + launch.code->textAt(wave.pc) +
                      "`: " + failure.message;
    return end(launch, failure);
  }
  if (workgroup.waves.empty()) {
    remove(workgroup);
    if (launch.resident == 0 && !launch.hasWorkgroups()) {
      end(launch, std::nullopt);
    }
  }
}

void Scheduler::endWave(ResidentWave& wave) {
  Workgroup& workgroup = *wave.workgroup;
  workgroup.launch->giveScratchSlot(wave.position.scratchSlot);
  workgroup.latest = nullptr;
  const auto owner = std::ranges::find(workgroup.waves, &wave, &std::unique_ptr<ResidentWave>::get);
  spareWaves_.push_back(std::move(*owner));
  workgroup.waves.erase(owner);
}

void Scheduler::remove(Workgroup& workgroup) {
  workgroup.unit->giveBack(workgroup.launch->room);
  --workgroup.launch->resident;
  workgroups_.erase(workgroup.self);
  mayAdmit_ = true;
}

void Scheduler::drop(Launch& launch) {
  if (launch.resident != 0) {
    std::erase_if(ready_, [&](ResidentWave* wave) { return wave->workgroup->launch == &launch; });
  }
  for (auto workgroup = workgroups_.begin(); launch.resident != 0;) {
    if (Workgroup& each = *workgroup++; each.launch == &launch) {
      remove(each);
    }
  }
  launches_.remove_if([&](const Launch& each) { return &each == &launch; });
}

void Scheduler::end(Launch& launch, std::optional<Failure> failure) {
  // Even without a release fence: the caches nearest the waves write through.
  writeBackCaches();
  if (countsFile_.is_open()) {
    const std::string name = kernelName(pages_, launch.dispatch.descriptor);
    countsFile_ << launch.counts.json(name, launch.dispatch, opcodes_) << std::flush;
  }
  ended_.push_back({std::move(launch.completion), std::move(failure)});
  drop(launch);
}

std::string Scheduler::describe(const Launch& launch) {
  const std::string name = kernelName(pages_, launch.dispatch.descriptor);
  return "kernel " + name + (name.empty() ? "at " : " at ") + hex(launch.dispatch.descriptor);
}

}  // namespace simulator
