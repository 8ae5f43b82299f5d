#include "check/block_checker.h"

#include <algorithm>

#include "check/filler.h"
#include "support/bits.h"
#include "support/sizes.h"

namespace anywarp::check {

BlockChecker::BlockChecker(const CheckTable& table, const std::string& kernel,
                           std::vector<const cpu::Block*> blocks, std::vector<Range> launchMemory)
    : table_(table),
      kernel_(kernel),
      blocks_(std::move(blocks)),
      block_(*blocks_.front()),
      threadStride_(roundUp(block_.threadCount, kWarpSize)),
      sharedBytes_(table.dynamicSharedOffset + block_.dynamicSharedBytes),
      launchMemory_(std::move(launchMemory)),
      sharedVariables_(table.sharedVariables) {
  if (block_.dynamicSharedBytes != 0 || sharedVariables_.empty()) {
    sharedVariables_.push_back({"", table.dynamicSharedOffset, block_.dynamicSharedBytes});
  }
}

void BlockChecker::startCluster() {
  const size_t threads = blocks_.size() * threadStride_;
  liveThreads_.assign(blocks_.size(), block_.threadCount);
  threads_.assign(threads, {});
  progress_.assign(threads, {});
  order_.reset(threads);
  history_.reset(blocks_.size() * sharedBytes_);
  sharedShadow_.assign(blocks_.size() * sharedBytes_, kUnwritten);
  for (const cpu::Block* block : blocks_) {
    writeFiller(reinterpret_cast<uint64_t>(block->ownShared()), sharedBytes_);
  }
  origins_.clear();
  originNumbers_.clear();
}

uint64_t BlockChecker::check(uint32_t thread, const uint64_t* arguments) {
  const CheckSite& site = table_.sites[arguments[0]];
  running_ = thread;
  if (!site.places.empty()) {
    progress_[thread].latest = &site;
  }
  switch (site.kind) {
    case CheckKind::Load:
    case CheckKind::Store:
    case CheckKind::Update:
      progress_[thread].latestStep = &site;
      if (arguments[2] != 0) {
        use(arguments[2], thread, "gives an address");
        return kAccessRefused;
      }
      return checkAccess(
          {site, thread, arguments[1], arguments[3], static_cast<uint32_t>(arguments[4])});
    case CheckKind::Decision:
      use(arguments[1], thread, "decides a branch");
      break;
    case CheckKind::Branch:
      progress_[thread].latestStep = &site;
      break;
    case CheckKind::Fence:
      threads_[thread].fenced = true;
      break;
    case CheckKind::EnterLocal:
      writeFiller(arguments[1], site.bytes);
      threads_[thread].locals.push_back(
          {{arguments[1], site.bytes}, std::vector(site.bytes, kUnwritten)});
      break;
    case CheckKind::LeaveLocal:
      threads_[thread].locals.pop_back();
      break;
    case CheckKind::Barrier:
    case CheckKind::WarpOperation:
    case CheckKind::Call:
      break;
  }
  return 0;
}

uint64_t BlockChecker::checkOnBehalf(const CheckSite& site, uint32_t thread, uint64_t address,
                                     uint64_t value, uint32_t origin) {
  require(progress_[thread].latest != nullptr, "a service is called at a site with a place");
  return checkAccess({site, thread, address, value, origin});
}

uint64_t BlockChecker::checkAccess(const Access& access) {
  const auto& [site, thread, address, value, origin] = access;
  const bool isLocal = Range{block_.localBegin, block_.localBytes}.holds(address);
  if (((address - site.vectorOffset) & (site.vectorBytes - 1)) != 0) {
    refuse(access, "misaligned");
    // The processor can do the others, so that the program goes on with the values that it meant.
    if (site.atomic) {
      return kAccessRefused;
    }
  }
  if (site.atomic && site.kind != CheckKind::Store) {
    order_.acquire(thread, address);
  }
  uint64_t result = 0;
  if (site.shared || isNearShared(thread, address)) {
    result = checkShared(access);
  } else {
    result = isLocal ? checkLocal(access) : checkGlobal(access);
  }
  if (site.atomic && site.kind != CheckKind::Load && (site.releases || threads_[thread].fenced)) {
    order_.release(thread, address);
  }
  return result;
}

uint64_t BlockChecker::checkShared(const Access& access) {
  const auto& [site, thread, address, value, origin] = access;
  const uint32_t owner = ownerOf(thread, address);
  if (std::ranges::none_of(sharedVariables_, [&](const SharedVariable& variable) {
        return sharedRange(owner, variable).holds(address, site.bytes);
      })) {
    return refuse(access, "out-of-bounds");
  }
  if (liveThreads_[owner] == 0) {
    return refuse(access, "use after its block's exit:");
  }
  const uint64_t offset =
      owner * sharedBytes_ + (address - reinterpret_cast<uint64_t>(blocks_[owner]->ownShared()));
  const bool changesNothing =
      site.kind == CheckKind::Store && site.bytes <= sizeof value &&
      std::memcmp(reinterpret_cast<const void*>(address), &value, site.bytes) == 0;
  const SharedHistory::Access entry{order_.timeOf(thread),
                                    static_cast<uint32_t>(&placed(access) - table_.sites.data()),
                                    static_cast<uint16_t>(thread),
                                    site.atomic,
                                    site.volatileData,
                                    site.kind != CheckKind::Load};
  if (const auto rival = history_.record(offset, site.bytes, entry, changesNothing, order_)) {
    reportRace(access, *rival);
  }
  return follow(access, Shadow(sharedShadow_).subspan(offset, site.bytes), /*unwritten=*/true);
}

uint64_t BlockChecker::checkLocal(const Access& access) {
  const uint32_t bytes = access.site.bytes;
  LocalVariable* variable = localNear(access.thread, access.address);
  if (variable == nullptr) {
    return 0;  // the arguments of a call
  }
  if (!variable->range.holds(access.address, bytes)) {
    return refuse(access, "out-of-bounds");
  }
  return follow(access,
                Shadow(variable->shadow).subspan(access.address - variable->range.begin, bytes),
                holdsFiller(access.address, bytes));
}

uint64_t BlockChecker::checkGlobal(const Access& access) {
  const auto& [site, thread, address, value, origin] = access;
  if (std::ranges::any_of(launchMemory_, [&](Range it) { return it.holds(address, site.bytes); })) {
    return 0;
  }
  Region* region = regionAt(address, site.bytes);
  if (region == nullptr) {
    const std::shared_ptr<Region> near = memoryMap().find(address);
    return refuse(access, near && near->freed() ? "use after free:" : "out-of-bounds");
  }
  const bool unwritten = site.kind != CheckKind::Store && region->isUnwritten(address, site.bytes);
  if (site.kind != CheckKind::Load) {
    region->markWritten(address, site.bytes);
    use(origin, thread, "goes to global memory");
  }
  return unwritten ? readUnwritten(access) : 0;
}

/// Carries origins through the block's own memory, where code may move garbage about at will.
uint32_t BlockChecker::follow(const Access& access, Shadow shadow, bool unwritten) {
  uint32_t origin = 0;
  if (access.site.kind != CheckKind::Store) {
    // A word that is written in part is a struct with padding, or a vector that is not full.
    origin = std::ranges::min(shadow);
    if (origin == kUnwritten) {
      origin = unwritten && !access.site.clearsBits ? readUnwritten(access) : 0;
    }
  }
  if (access.site.kind != CheckKind::Load) {
    std::ranges::fill(shadow, access.origin != 0 ? access.origin : origin);
  }
  return origin;
}

uint32_t BlockChecker::readUnwritten(const Access& access) {
  const CheckSite* site = &placed(access);
  const auto [entry, added] =
      originNumbers_.try_emplace({site, access.thread}, origins_.size() + 1);
  if (added) {
    origins_.push_back({site, access.thread, access.address});
  }
  if (access.site.kind == CheckKind::Update) {
    use(entry->second, access.thread, "is updated");
    return 0;
  }
  return entry->second;
}

void BlockChecker::checkPrint(uint32_t thread, const char* format, uint64_t arguments) {
  const LocalVariable* variable = localNear(thread, arguments);
  // No argument takes more than 8 bytes.
  const uint64_t bytes =
      variable != nullptr ? 8 * std::ranges::count(std::string_view(format), '%') : 0;
  for (uint64_t at = arguments; at < arguments + bytes && variable->range.holds(at); ++at) {
    if (const uint32_t origin = variable->shadow[at - variable->range.begin];
        origin != kUnwritten) {
      use(origin, thread, "is printed");
    }
  }
}

void BlockChecker::exit(uint32_t thread) {
  progress_[thread].exited = true;
  --liveThreads_[rankOf(thread)];
}

void BlockChecker::joinLanes(uint32_t warp, uint32_t lanes, uint32_t members) {
  order_.joinLanes(warp, lanes);
  if (const uint32_t strays = lanes & ~members; strays != 0) {
    reportStray(warp * kWarpSize + std::countr_zero(strays), members);
  }
}

uint32_t BlockChecker::keyOf(uint32_t barrier, uint32_t warp) const {
  return rankOf(warp * kWarpSize) * kClusterBarrier + barrier;
}

void BlockChecker::release(uint32_t barrier, uint32_t firstWarp, uint32_t waitingWarps,
                           uint32_t exitedWarps) {
  forEachBit(exitedWarps, [&](uint32_t warp) { arrive(barrier, firstWarp + warp); });
  order_.leave(keyOf(barrier, firstWarp), firstWarp, waitingWarps);
  const uint32_t first = firstWarp * kWarpSize;
  if (const std::optional<Divergence> divergence =
          findDivergence(std::span(progress_).subspan(first, block_.threadCount), waitingWarps)) {
    reportDivergence({first + divergence->waiting, first + divergence->absent});
  }
}

/// To exit is to arrive.
void BlockChecker::completeClusterBarrier() {
  for (uint32_t first = 0; first < progress_.size(); first += kWarpSize) {
    const uint32_t lanes = std::min(kWarpSize, block_.threadCount - first % threadStride_);
    if (std::ranges::all_of(std::span(progress_).subspan(first, lanes), &Progress::exited)) {
      arriveAtCluster(first / kWarpSize);
    }
  }
  order_.complete(kClusterKey);
}

Region* BlockChecker::regionAt(uint64_t address, uint32_t bytes) {
  for (const std::shared_ptr<Region>& region : recentRegions_) {
    if (region && region->allows(address, bytes)) {
      return region.get();
    }
  }
  std::shared_ptr<Region>& slot = recentRegions_[regionsSought_++ % recentRegions_.size()];
  slot = memoryMap().find(address);
  return slot && slot->allows(address, bytes) ? slot.get() : nullptr;
}

BlockChecker::LocalVariable* BlockChecker::localNear(uint32_t thread, uint64_t address) {
  for (LocalVariable& variable : threads_[thread].locals) {
    if (variable.range.widened(kVariableGuardBytes).holds(address)) {
      return &variable;
    }
  }
  return nullptr;
}

uint32_t BlockChecker::ownerOf(uint32_t thread, uint64_t address) const {
  const uint32_t own = rankOf(thread);
  for (uint32_t rank = 0; rank < blocks_.size(); ++rank) {
    // Only with cluster addresses do blocks count from one place.
    const bool reaches = blocks_[rank]->shared == blocks_[own]->shared;
    const Range memory{reinterpret_cast<uint64_t>(blocks_[rank]->ownShared()), sharedBytes_};
    if (reaches && memory.widened(cpu::kSharedPadding / 2).holds(address)) {
      return rank;
    }
  }
  return own;
}

BlockChecker::Range BlockChecker::sharedRange(uint32_t rank, const SharedVariable& variable) const {
  return {reinterpret_cast<uint64_t>(blocks_[rank]->ownShared()) + variable.offset, variable.bytes};
}

bool BlockChecker::isNearShared(uint32_t thread, uint64_t address) const {
  const cpu::Block& block = *blocks_[rankOf(thread)];
  return Range{reinterpret_cast<uint64_t>(block.shared), block.sharedBytes}
      .widened(cpu::kSharedPadding)
      .holds(address);
}

const CheckSite& BlockChecker::placed(const Access& access) const {
  const CheckSite* latest = progress_[access.thread].latest;
  return latest != nullptr ? *latest : access.site;
}

}  // namespace anywarp::check
