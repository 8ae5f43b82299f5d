#include "collectives/communicator.h"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "collectives/rendezvous.h"
#include "compilation/worker_process.h"
#include "support/bytes.h"
#include "support/settings.h"

namespace anywarp::collectives {
namespace {

constexpr const char* kWorkerGone = "this rank's worker has crashed, or was killed";

}  // namespace

Communicator::Communicator(const RendezvousId& rendezvous, uint32_t rank, uint32_t size)
    : setup_{rendezvous, rank, size, settings().ncclTimeoutSeconds, getpid()},
      socket_(startCollectivesWorker("--rank")) {
  if (!sendMessage(socket_, encode(setup_))) {
    throw Failure(Fault::System, kWorkerGone);
  }
  staging_.sendTo(socket_);
}

Communicator::State Communicator::state() {
  // A thread that is receiving already will see whatever comes.
  if (const std::unique_lock receiving(receiveMutex_, std::try_to_lock); receiving) {
    if (pollfd wanted{socket_.descriptor(), POLLIN}; poll(&wanted, 1, 0) > 0) {
      receive();
    }
  }
  const std::scoped_lock lock(mutex_);
  return {replies_ > 0, failure_};
}

void Communicator::awaitReady() {
  if (!state().ready) {
    awaitReply();
  }
  throwIfFailed();
}

void Communicator::post(const Request& request) {
  awaitReply();
  {
    const std::scoped_lock lock(mutex_);
    ++requests_;
  }
  // If the worker has gone, the wait for its reply says why.
  const std::scoped_lock sending(sendMutex_);
  std::ignore = sendMessage(socket_, encode(request));
}

void Communicator::awaitReply() {
  const std::scoped_lock receiving(receiveMutex_);
  for (std::unique_lock lock(mutex_); replies_ < requests_; lock.lock()) {
    lock.unlock();
    throwIfFailed();
    receive();
  }
}

void Communicator::receive() {
  const std::optional<std::string> message = receiveMessage(socket_);
  const Reply reply = message ? decode<Reply>(*message) : Reply{Fault::System, kWorkerGone};
  if (reply.fault != Fault::None) {
    setFailure({reply.fault, reply.message});
    return;
  }
  const std::scoped_lock lock(mutex_);
  ++replies_;
}

void Communicator::setFailure(const Failure& failure) {
  const std::scoped_lock lock(mutex_);
  if (!failure_) {
    failure_ = failure;
  }
  changed_.notify_all();
}

void Communicator::throwIfFailed() {
  const std::scoped_lock lock(mutex_);
  if (failure_) {
    throw Failure(*failure_);
  }
}

void Communicator::awaitIdle() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return openTurns_.empty() || failure_; });
}

void Communicator::leave() {
  {
    const std::scoped_lock lock(mutex_);
    left_ = true;
  }
  setFailure({Fault::Aborted, "the communicator was aborted"});
  // Without this request, the others take the rank for dead, which ends their waits as well.
  if (const std::unique_lock sending(sendMutex_, std::try_to_lock); sending) {
    const std::string request = encode(encode(Request{}));
    send(socket_.descriptor(), request.data(), request.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
  }
  shutdown(socket_.descriptor(), SHUT_RDWR);
}

bool Communicator::awaitLeaving(std::chrono::seconds patience) {
  std::unique_lock lock(mutex_);
  return changed_.wait_for(lock, patience, [&] { return left_; });
}

Communicator::Turn::Turn(std::shared_ptr<Communicator> owner) : owner_(std::move(owner)) {
  const std::scoped_lock lock(owner_->mutex_);
  number_ = owner_->turnsIssued_++;
  owner_->openTurns_.insert(number_);
}

void Communicator::Turn::await() const {
  std::unique_lock lock(owner_->mutex_);
  owner_->changed_.wait(lock,
                        [&] { return *owner_->openTurns_.begin() == number_ || owner_->failure_; });
}

void Communicator::Turn::finish() {
  const std::scoped_lock lock(owner_->mutex_);
  owner_->openTurns_.erase(number_);
  owner_->changed_.notify_all();
}

}  // namespace anywarp::collectives
