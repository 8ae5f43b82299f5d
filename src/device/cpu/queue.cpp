#include "device/cpu/queue.h"

#include "device/cpu/launch/launch_job.h"
#include "device/cpu/transfer_job.h"
#include "device/host/host_work.h"
#include "device/host/job_queue.h"
#include "device/host/kernel_printf.h"
#include "device/host/thread_pool.h"
#include "device/usage.h"

namespace anywarp::cpu {
namespace {

class HostCallJob : public host::Job {
 public:
  HostCallJob(HostCall call, std::shared_ptr<host::StickyFault> fault)
      : Job(1, std::move(fault)), call_(std::move(call)) {}

  bool callsProgram() const override { return true; }

 private:
  void run(host::Worker& worker) override {
    if (call_.mayWait) {
      host::ThreadPool::instance().excuse(worker);
    }
    host::flushKernelOutput();
    call_.function();
  }

  std::string subject() const override { return "a host function"; }

  HostCall call_;
};

using Work = host::JobQueue::Work;

struct WorkMaker {
  const std::shared_ptr<host::StickyFault>& fault;

  static Work metered(WorkKind kind, std::unique_ptr<host::Job> job) {
    job->countAsBusy(kind);
    return job;
  }

  Work operator()(Launch& launch) const {
    announceLaunch(launch);
    return metered(WorkKind::Computation, makeLaunchJob(std::move(launch), fault));
  }
  Work operator()(Copy& copy) const {
    return metered(WorkKind::Transfer, makeCopyJob(std::move(copy), fault));
  }
  Work operator()(Fill& fill) const {
    return metered(WorkKind::Transfer, makeFillJob(fill, fault));
  }
  Work operator()(HostCall& call) const {
    return std::make_unique<HostCallJob>(std::move(call), fault);
  }
  Work operator()(HostWork& work) const {
    return metered(WorkKind::Computation, host::makeHostWorkJob(std::move(work), fault));
  }
  Work operator()(WaitFor& wait) const { return std::move(wait); }
  Work operator()(Timestamp& stamp) const { return std::move(stamp); }
};

class CpuQueue final : public host::JobQueue {
 public:
  explicit CpuQueue(std::shared_ptr<host::StickyFault> fault) : fault_(std::move(fault)) {}

 private:
  Ticket append(Command&& command) override {
    return enqueue(std::visit(WorkMaker{fault_}, command));
  }

  std::shared_ptr<host::StickyFault> fault_;
};

class CpuQueueGroup : public QueueGroup {
 public:
  std::shared_ptr<Queue> createQueue() override { return std::make_shared<CpuQueue>(fault_); }
  std::optional<Error> fault() const override { return fault_->error(); }

 private:
  std::shared_ptr<host::StickyFault> fault_ = std::make_shared<host::StickyFault>();
};

}  // namespace

std::shared_ptr<QueueGroup> createQueueGroup() { return std::make_shared<CpuQueueGroup>(); }

}  // namespace anywarp::cpu
