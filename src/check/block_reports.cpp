// What BlockChecker says about the mistakes that it finds.
#include <algorithm>

#include "check/block_checker.h"
#include "check/findings.h"
#include "support/demangle.h"

namespace anywarp::check {
namespace {

const char* actionOf(const CheckSite& site) {
  if (site.kind == CheckKind::Update) {
    return "atomic update";
  }
  return site.kind == CheckKind::Store ? "write" : "read";
}

}  // namespace

uint64_t BlockChecker::refuse(const Access& access, std::string_view mistake) {
  const auto& [site, thread, address, value, origin] = access;
  if (isFirst(mistake, placed(access))) {
    std::vector<std::string> details;
    describeAddress(thread, address, site.shared, details);
    reportAt(formatted("{} {} of {}", mistake, actionOf(site),
                       bytesText(site.vectorBytes - site.vectorOffset)),
             placed(access), thread, std::move(details));
  }
  return kAccessRefused;
}

void BlockChecker::use(uint32_t origin, uint32_t thread, std::string_view purpose) {
  if (origin == 0 || !isFirst("uninitialized", *origins_[origin - 1].site)) {
    return;
  }
  const auto [site, reader, address] = origins_[origin - 1];
  const CheckSite* user = progress_[thread].latest;
  std::vector details{formatted("the value {} at {}", purpose, placeOf(user ? *user : *site))};
  describeAddress(reader, address, site->shared, details);
  reportAt("read of uninitialized memory", *site, reader, std::move(details));
}

void BlockChecker::reportRace(const Access& access, const SharedHistory::Access& rival) {
  const CheckSite& site = placed(access);
  if (!isFirst("race", site)) {
    return;
  }
  const bool sameWarp = rival.thread / kWarpSize == access.thread / kWarpSize;
  std::string who = threadText(rival.thread);
  const char* cure = sameWarp ? "__syncwarp() or __syncthreads()" : "__syncthreads()";
  if (rankOf(rival.thread) != rankOf(access.thread)) {
    who += " of block " + blockText(rankOf(rival.thread));
    cure = "cluster.sync()";
  }
  std::vector details{formatted("thread {} {} it at {}, with no {} between", who,
                                rival.writes ? "wrote" : "read", placeOf(table_.sites[rival.site]),
                                cure)};
  describeAddress(access.thread, access.address, /*shared=*/true, details);
  reportAt(formatted("shared-memory race: {} of {}", actionOf(access.site),
                     bytesText(access.site.bytes)),
           site, access.thread, std::move(details));
}

void BlockChecker::reportDivergence(const Divergence& divergence) {
  const CheckSite& barrier = *progress_[divergence.waiting].latest;
  const auto& [latest, step, exited] = progress_[divergence.absent];
  if (isFirst("divergence", barrier)) {
    reportAt("divergent barrier", barrier, divergence.waiting,
             {formatted("thread {} {} {}", threadText(divergence.absent),
                        exited ? "went round it, to" : "waits at another, at",
                        placeOf(exited ? *step : *latest))});
  }
}

void BlockChecker::reportStray(uint32_t thread, uint32_t members) {
  if (const CheckSite* site = progress_[thread].latest;
      site != nullptr && isFirst("stray", *site)) {
    reportAt("divergent warp operation", *site, thread,
             {formatted("its member mask, {:#010x}, leaves out the thread itself", members)});
  }
}

void BlockChecker::reportFailure(Status status, std::string_view reason) {
  const bool deadlock = status == Status::LaunchFailed && reason.starts_with("deadlock");
  // Lanes that wait for each other are the cause, if there are any. The rest wait for them.
  uint32_t thread = running_;
  for (const CheckKind kind : {CheckKind::Barrier, CheckKind::WarpOperation}) {
    const auto waiter = std::ranges::find_if(progress_, [&](const Progress& it) {
      return !it.exited && it.latest != nullptr && it.latest->kind == kind;
    });
    thread = deadlock && waiter != progress_.end() ? waiter - progress_.begin() : thread;
  }
  const CheckSite nowhere;
  const CheckSite* site = progress_[thread].latest;
  reportAt(deadlock ? "divergent barrier" : "failure", site != nullptr ? *site : nowhere, thread,
           {std::string(reason)});
}

void BlockChecker::describeAddress(uint32_t thread, uint64_t address, bool shared,
                                   std::vector<std::string>& details) {
  const auto describe = [&](Range range, std::string_view name) {
    details.push_back(formatted("the address is {} {}, of {}",
                                relationTo(address, range.begin, range.bytes), name,
                                bytesText(range.bytes)));
  };
  if (shared || isNearShared(thread, address)) {
    const uint32_t owner = ownerOf(thread, address);
    const SharedVariable& nearest =
        *std::ranges::min_element(sharedVariables_, {}, [&](const SharedVariable& variable) {
          const auto [begin, bytes] = sharedRange(owner, variable);
          return address < begin ? begin - address : address - std::min(address, begin + bytes);
        });
    describe(sharedRange(owner, nearest), nearest.name.empty()
                                              ? "the dynamic shared memory"
                                              : "the shared variable " + demangled(nearest.name));
    if (owner != rankOf(thread)) {
      details.back() += ", in block " + blockText(owner);
    }
  } else if (const LocalVariable* variable = localNear(thread, address)) {
    describe(variable->range, "a function's local memory");
  } else if (!Range{block_.localBegin, block_.localBytes}.holds(address)) {
    memoryMap().describe(address, details);
  }
}

std::string BlockChecker::threadText(uint32_t thread) const {
  const auto [x, y, z] = block_.size;
  const uint32_t own = thread % threadStride_;
  return formatted("({}, {}, {})", own % x, own / x % y, own / x / y);
}

std::string BlockChecker::blockText(uint32_t rank) const {
  const auto [x, y, z] = blocks_[rank]->index;
  return formatted("({}, {}, {})", x, y, z);
}

bool BlockChecker::isFirst(std::string_view mistake, const CheckSite& site) {
  return reported_.emplace(mistake, &site).second &&
         isNew(formatted("{} {} {}", mistake, kernel_, placeOf(site)));
}

void BlockChecker::reportAt(std::string_view what, const CheckSite& site, uint32_t thread,
                            std::vector<std::string> details) const {
  describeInlining(site, details);
  report(formatted("{} in kernel {}, block {}, thread {}, at {}", what, kernel_,
                   blockText(rankOf(thread)), threadText(thread), placeOf(site)),
         details);
}

}  // namespace anywarp::check
