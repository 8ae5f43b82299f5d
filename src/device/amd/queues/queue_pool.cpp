#include "device/amd/queues/queue_pool.h"

#include <algorithm>
#include <utility>

namespace anywarp::amd {

QueuePool::Lane& QueuePool::laneFor(const void* owner) {
  for (Lane& lane : lanes_) {
    if (std::ranges::count(lane.leases, owner, &Lease::owner) != 0) {
      return lane;
    }
  }
  const auto least =
      std::ranges::min_element(lanes_, {}, [](const Lane& lane) { return lane.leases.size(); });
  const bool willDo = !lanes_.empty() && (least->leases.empty() || lanes_.size() == kMostQueues);
  return willDo ? *least : lanes_.emplace_back(card_);
}

void QueuePool::enter(const Tenant& tenant, const void* owner,
                      const std::function<void(AqlQueue&)>& write) {
  std::unique_lock lock(mutex_);
  Lane& lane = laneFor(owner);
  const auto lease = lane.leases.insert(lane.leases.end(), {&tenant, owner});
  lock.unlock();

  const std::scoped_lock writing(lane.queue.mutex());
  lock.lock();
  lease->isWritten = true;
  lane.leases.splice(lane.leases.end(), lane.leases, lease);
  lock.unlock();
  write(lane.queue);
}

void QueuePool::leave(const Tenant& tenant) {
  const std::scoped_lock lock(mutex_);
  for (Lane& lane : lanes_) {
    lane.leases.remove_if([&](const Lease& lease) { return lease.tenant == &tenant; });
  }
}

std::shared_ptr<Signal> QueuePool::takeCooperativeTurn(std::shared_ptr<Signal> done) {
  const std::scoped_lock lock(mutex_);
  return std::exchange(lastCooperative_, std::move(done));
}

std::vector<std::string> QueuePool::runningKernels() const {
  const std::scoped_lock lock(mutex_);
  std::vector<std::string> names;
  for (const Lane& lane : lanes_) {
    const auto first = std::ranges::find_if(lane.leases, [](const Lease& lease) {
      return lease.isWritten && !lease.tenant->hasEnded();
    });
    const Kernel* kernel = first != lane.leases.end() ? first->tenant->runningKernel() : nullptr;
    if (kernel != nullptr && std::ranges::count(names, kernel->name) == 0) {
      names.push_back(kernel->name);
    }
  }
  return names;
}

}  // namespace anywarp::amd
