#include "driver/process.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <bit>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <span>
#include <utility>

#include "driver/failure.h"

namespace simulator {
namespace {

constexpr uint64_t kPageBytes = 4096;
constexpr uint64_t kDoorbellBytes = 2 * kPageBytes;
constexpr uint64_t kKfdBytesOfCard = 2 * kDoorbellBytes;
constexpr uint32_t kMostQueues = kDoorbellBytes / sizeof(uint64_t);

int createFile(const char* name, uint64_t bytes) {
  const int file = memfd_create(name, MFD_CLOEXEC);
  insist(file >= 0 && ftruncate(file, bytes) == 0, "cannot make a file: {}", std::strerror(errno));
  return file;
}

Machine machineIn(const std::string& folder) {
  std::string description;
  std::getline(std::ifstream(folder + "/machine"), description);
  const Machine machine = Machine::describedBy(description);
  insist(machine.model != nullptr, "{} describes no machine", folder);
  return machine;
}

uint64_t kfdOffsetOf(const Card& card) { return card.number() * kKfdBytesOfCard; }

std::span<const uint32_t> gpusIn(const auto& request) {
  return {reinterpret_cast<const uint32_t*>(request.device_ids_array_ptr), request.n_devices};
}

bool hasPages(uint64_t address, uint64_t bytes) {
  return msync(reinterpret_cast<void*>(address), bytes, MS_ASYNC) == 0;
}

}  // namespace

Process& Process::instance(const char* folder) {
  static auto* const process = new Process(folder);
  return *process;
}

Process::Process(const std::string& folder)
    : machine_(machineIn(folder)),
      garbage_(open((folder + "/garbage").c_str(), O_RDONLY | O_CLOEXEC)),
      kfd_(createFile("simulated-kfd", machine_.cards * kKfdBytesOfCard)),
      hostMemory_(createFile("simulated-render-node", kUnreachableOffset)),
      doorbells_(Allocation::inFile({.bytes = machine_.cards * kKfdBytesOfCard}, kfd_, 0)) {
  for (uint32_t number = 0; number < machine_.cards; ++number) {
    cards_.emplace_back(machine_, number);
  }
}

Card& Process::cardWithId(uint32_t id) {
  const auto found = std::ranges::find(cards_, id, &Card::id);
  refuseUnless(found != cards_.end(), EINVAL);
  return *found;
}

int Process::openKfd() const { return fcntl(kfd_, F_DUPFD_CLOEXEC, 0); }

int Process::openRenderNode(uint32_t minor) {
  refuseUnless(minor - kFirstRenderMinor < cards_.size(), ENOENT);
  const int file = fcntl(hostMemory_, F_DUPFD_CLOEXEC, 0);
  const std::scoped_lock lock(mutex_);
  renderNodes_[file] = &cards_[minor - kFirstRenderMinor];
  return file;
}

Card& Process::cardOfRenderNode(int file) {
  const std::scoped_lock lock(mutex_);
  refuseUnless(renderNodes_.contains(file), EBADF);
  return *renderNodes_[file];
}

Process::Handle& Process::find(uint64_t handle) {
  const auto found = handles_.find(handle);
  refuseUnless(found != handles_.end(), EINVAL);
  return found->second;
}

uint64_t Process::add(std::shared_ptr<Allocation> memory, uint64_t address) {
  handles_[++lastHandle_] = {std::move(memory), address};
  return lastHandle_;
}

void Process::allocate(kfd_ioctl_alloc_memory_of_gpu_args& request) {
  Card& card = cardWithId(request.gpu_id);
  refuseUnless(request.size != 0 && request.va_addr % kPageBytes == 0, EINVAL);
  const Allocation::Traits traits{request.gpu_id, request.flags,
                                  (request.size + kPageBytes - 1) / kPageBytes * kPageBytes};
  const auto has = [&](uint32_t flag) { return (request.flags & flag) != 0; };
  const std::scoped_lock lock(mutex_);
  std::shared_ptr<Allocation> memory;
  if (has(KFD_IOC_ALLOC_MEM_FLAGS_VRAM)) {
    refuseUnless(traits.bytes <= card.freeBytes(), ENOMEM);
    refuseUnless(machine_.hasPeers || !has(KFD_IOC_ALLOC_MEM_FLAGS_PUBLIC), EINVAL);
    memory = Allocation::onDevice(traits, garbage_, card.usedBytes());
    request.mmap_offset = kUnreachableOffset;
  } else if (has(KFD_IOC_ALLOC_MEM_FLAGS_USERPTR)) {
    refuseUnless(hasPages(request.mmap_offset, traits.bytes), EFAULT);
    memory = Allocation::ofProgram(traits, request.mmap_offset);
  } else if (has(KFD_IOC_ALLOC_MEM_FLAGS_GTT)) {
    request.mmap_offset = std::exchange(usedHostBytes_, usedHostBytes_ + traits.bytes);
    memory = Allocation::inFile(traits, hostMemory_, request.mmap_offset);
  } else {
    const bool isDoorbell = has(KFD_IOC_ALLOC_MEM_FLAGS_DOORBELL);
    refuseUnless(traits.bytes == (isDoorbell ? kDoorbellBytes : kPageBytes), EINVAL);
    request.mmap_offset = kfdOffsetOf(card) + (isDoorbell ? 0 : kDoorbellBytes);
    memory = Allocation::inFile(traits, kfd_, request.mmap_offset);
  }
  request.handle = add(std::move(memory), request.va_addr);
}

void Process::free(const kfd_ioctl_free_memory_of_gpu_args& request) {
  const std::scoped_lock lock(mutex_);
  refuseUnless(find(request.handle).cards.empty(), EBUSY);
  handles_.erase(request.handle);
}

void Process::map(kfd_ioctl_map_memory_to_gpu_args& request) {
  const std::scoped_lock lock(mutex_);
  Handle& handle = find(request.handle);
  const auto [owner, flags, bytes] = handle.memory->traits();
  for (; request.n_success < request.n_devices; ++request.n_success) {
    Card& card = cardWithId(gpusIn(request)[request.n_success]);
    if (!handle.cards.contains(&card)) {
      card.map(handle.address, bytes, handle.memory, 0,
               (flags & KFD_IOC_ALLOC_MEM_FLAGS_WRITABLE) != 0,
               (flags & KFD_IOC_ALLOC_MEM_FLAGS_EXECUTABLE) != 0);
      handle.cards.insert(&card);
    }
  }
}

void Process::unmap(kfd_ioctl_unmap_memory_from_gpu_args& request) {
  const std::scoped_lock lock(mutex_);
  Handle& handle = find(request.handle);
  for (; request.n_success < request.n_devices; ++request.n_success) {
    Card& card = cardWithId(gpusIn(request)[request.n_success]);
    refuseUnless(handle.cards.erase(&card) != 0, EINVAL);
    card.unmap(handle.address);
  }
}

/// The pages never move to a card, and stay coherent, as they are by default.
void Process::shareAddresses(const kfd_ioctl_svm_args& request) {
  refuseUnless(request.op == KFD_IOCTL_SVM_OP_SET_ATTR && request.size != 0 &&
                   (request.start_addr | request.size) % kPageBytes == 0,
               EINVAL);
  refuseUnless(hasPages(request.start_addr, request.size), EFAULT);
  for (const auto [type, value] : std::span(request.attrs, request.nattr)) {
    if (type == KFD_IOCTL_SVM_ATTR_ACCESS || type == KFD_IOCTL_SVM_ATTR_ACCESS_IN_PLACE) {
      cardWithId(value).mirror(request.start_addr, request.size);
    }
  }
}

void Process::dropAddresses(uint64_t address, uint64_t bytes) {
  for (Card& card : cards_) {
    card.dropMirrored(address, (bytes + kPageBytes - 1) / kPageBytes * kPageBytes);
  }
}

void Process::pauseCards(size_t first, const std::function<void()>& action) {
  if (first == cards_.size()) {
    action();
  } else {
    cards_[first].pause([&] { pauseCards(first + 1, action); });
  }
}

void Process::exportMemory(ExportDmaBuf& request) {
  const std::scoped_lock lock(mutex_);
  const auto pausedQueues = scheduler_.pause();
  pauseCards(0, [&] { request.file = Allocation::exportFile(find(request.handle).memory); });
}

void Process::importMemory(kfd_ioctl_import_dmabuf_args& request) {
  const std::scoped_lock lock(mutex_);
  request.handle = add(Allocation::import(static_cast<int>(request.dmabuf_fd)), request.va_addr);
}

void Process::createQueue(kfd_ioctl_create_queue_args& request) {
  Card& card = cardWithId(request.gpu_id);
  const bool isAql = request.queue_type == KFD_IOC_QUEUE_TYPE_COMPUTE_AQL;
  refuseUnless(isAql || request.queue_type == KFD_IOC_QUEUE_TYPE_SDMA ||
                   request.queue_type == KFD_IOC_QUEUE_TYPE_SDMA_XGMI ||
                   request.queue_type == kSdmaQueueOfEngine,
               EINVAL);
  refuseUnless(std::has_single_bit(request.ring_size) && card.find(request.ring_base_address) &&
                   card.find(request.read_pointer_address) &&
                   card.find(request.write_pointer_address),
               EINVAL);
  const std::scoped_lock lock(mutex_);
  uint32_t id = 0;
  while (scheduler_.has(id)) {
    ++id;
  }
  refuseUnless(id < kMostQueues, ENOMEM);
  request.queue_id = id;
  request.doorbell_offset = kfdOffsetOf(card) + id * sizeof(uint64_t);
  auto& doorbell = *reinterpret_cast<uint64_t*>(doorbells_->data() + request.doorbell_offset);
  doorbell = Queue::kSilent;
  Queue::Setup setup{
      card, events_, request, doorbell, reportsExceptions_, [this] { scheduler_.wake(); }};
  scheduler_.add(id, (isAql ? createAqlQueue : createSdmaQueue)(std::move(setup)));
}

void Process::enableRuntime(RuntimeEnable& request) {
  const std::scoped_lock lock(mutex_);
  reportsExceptions_ = (request.mode & 1) != 0;
  request.capabilities = 0;
}

}  // namespace simulator
