#include "runtime/code/module.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "runtime/code/module_host.h"
#include "runtime/context.h"
#include "runtime/handles.h"
#include "runtime/memory/allocation.h"
#include "runtime/memory/checking.h"
#include "runtime/memory/transfer.h"

namespace anywarp {
namespace {

constexpr size_t kRecentShapes = 16;
constexpr uint64_t kDeviceAlignment = 512;

std::vector<std::byte> initialValue(const ptx::ProgramVariable& variable,
                                    const std::vector<Address>& addresses) {
  std::vector<std::byte> bytes = variable.initialBytes;
  for (const ptx::Relocation& relocation : variable.relocations) {
    const uint64_t value = (addresses[relocation.variable] + relocation.addend) >> relocation.shift;
    bytes.resize(std::max<size_t>(bytes.size(), relocation.offset + relocation.size));
    std::memcpy(bytes.data() + relocation.offset, &value, relocation.size);
  }
  return bytes;
}

}  // namespace

Function::Function(Context& context, std::weak_ptr<Module> module,
                   std::shared_ptr<LibraryKernel> kernel)
    : context_(context),
      module_(std::move(module)),
      kernel_(std::move(kernel)),
      kernelLimits_(kernel_->limitsOn(context_.visibleDevice().ordinal())) {}

std::shared_ptr<Module> Function::module() const {
  std::shared_ptr<Module> module = module_.lock();
  expect(module != nullptr, Status::InvalidHandle);
  return module;
}

Function::Code Function::codeFor(Device& device, Dim3 grid, Dim3 block,
                                 uint64_t dynamicSharedBytes) {
  const bool smallGrid = grid.x <= kSmallGridBlocks;
  const auto classFor = [&](const Code& code) {
    const uint64_t sharedBytes = code.variant.staticSharedBytes + dynamicSharedBytes;
    return LaunchClass{block, smallGrid, LaunchClass::sharedStepFor(sharedBytes)};
  };
  {
    const std::scoped_lock lock(mutex_);
    for (const auto& [runner, launches, code] : recent_) {
      if (runner == &device && launches == classFor(code)) {
        return code;
      }
    }
  }
  Code code{.variant = kernel_->variant(device, block, smallGrid, dynamicSharedBytes),
            .host = hostFor(module_)};
  kernel_->throwIfHollow();
  if (!kernel_->variableSlots().empty()) {
    const std::shared_ptr<Module> owner = module();
    auto addresses = std::make_shared<std::vector<Address>>();
    for (const uint32_t index : kernel_->variableSlots()) {
      addresses->push_back(owner->variableAddress(index));
    }
    code.variables = std::move(addresses);
  }
  const std::scoped_lock lock(mutex_);
  if (recent_.size() == kRecentShapes) {
    recent_.erase(recent_.begin());
  }
  recent_.emplace_back(&device, classFor(code), code);
  return code;
}

int Function::limit(std::atomic<int> KernelLimits::* which) const {
  const int own = limits.*which;
  return own >= 0 ? own : (kernelLimits_.*which).load();
}

Module::Module(std::shared_ptr<Library> library, Context& context)
    : library_(std::move(library)), context_(context) {
  const std::span<const ptx::ProgramVariable> variables = library_->program().variables();
  if (variables.empty()) {
    return;
  }
  std::vector<uint32_t> uninitialized;
  // Managed variables come last: once one exists, no later module initializes it.
  addresses_.resize(variables.size());
  for (const bool managed : {false, true}) {
    for (uint32_t index = 0; index < variables.size(); ++index) {
      if (variables[index].managed == managed) {
        bool fresh = true;
        addresses_[index] = managed ? library_->managedVariable(index, context, fresh)
                                    : allocateVariable(variables[index], context);
        if (fresh) {
          uninitialized.push_back(index);
        }
      }
    }
  }
  const std::shared_ptr<Queue> queue = context.queues().createPrivateQueue();
  for (const uint32_t index : uninitialized) {
    const std::vector<std::byte> value = initialValue(variables[index], addresses_);
    if (!value.empty()) {
      queue->submit(stagedCopy(addresses_[index], value.data(), value.size()));
    }
    if (value.size() < variables[index].size) {
      queue->submit(
          Fill{{addresses_[index] + value.size()}, {variables[index].size - value.size()}});
    }
  }
  Marker::endOf(queue).wait();
}

std::shared_ptr<Function> Module::function(uint32_t index) {
  {
    const std::scoped_lock lock(mutex_);
    if (const auto found = functions_.find(index); found != functions_.end()) {
      return found->second;
    }
  }
  auto fresh = std::make_shared<Function>(context_, weak_from_this(), library_->kernel(index));
  const std::scoped_lock lock(mutex_);
  const auto [entry, added] = functions_.emplace(index, std::move(fresh));
  if (added) {
    handles<Function>().add(entry->second);
  }
  return entry->second;
}

std::optional<VariableRange> Module::findVariable(std::string_view name) const {
  const ptx::Program& program = library_->program();
  const std::optional<uint32_t> index = program.findVariable(name);
  if (!index) {
    return std::nullopt;
  }
  const ptx::ProgramVariable& variable = program.variables()[*index];
  return VariableRange{addresses_[*index], variable.size, variable.managed};
}

void Module::withdraw(bool freeVariables) {
  for (size_t index = 0; freeVariables && index < addresses_.size(); ++index) {
    if (!library_->program().variables()[index].managed) {
      allocations().remove(addresses_[index]);
    }
  }
  const std::scoped_lock lock(mutex_);
  for (const auto& [index, function] : std::exchange(functions_, {})) {
    handles<Function>().remove(function.get());
  }
  handles<Module>().remove(this);
}

Address allocateVariable(const ptx::ProgramVariable& variable, Context& context) {
  const MemoryKind kind = variable.managed ? MemoryKind::Managed : MemoryKind::Device;
  const uint64_t bytes = std::max<uint64_t>(variable.size, 1);
  const uint64_t alignment = std::max<uint64_t>(variable.alignment, kDeviceAlignment);
  const auto buffer = std::make_shared<DeviceBuffer>(context.device(),
                                                     bytes + (alignment - kDeviceAlignment), kind);
  const Address address = (buffer->address() + alignment - 1) / alignment * alignment;
  allocations().add({.base = address,
                     .bytes = bytes,
                     .kind = kind,
                     .origin = Origin::Variable,
                     .device = &context.visibleDevice(),
                     .context = variable.managed ? nullptr : &context,
                     .buffer = buffer});
  noteVariable(address, variable.name);
  return address;
}

}  // namespace anywarp
