#include "runtime/code/library.h"

#include <algorithm>
#include <utility>

#include "compilation/kernel_compiler.h"
#include "image/fatbin.h"
#include "runtime/code/capability.h"
#include "runtime/code/device_functions.h"
#include "runtime/code/module.h"
#include "runtime/code/stub.h"
#include "runtime/context.h"
#include "runtime/handles.h"
#include "runtime/memory/allocation.h"
#include "support/bytes.h"
#include "support/demangle.h"
#include "support/file.h"
#include "support/log.h"
#include "support/settings.h"

namespace anywarp {
namespace {

/// Most launches can use the code for this shape.
constexpr Dim3 kLikelyBlock{256, 1, 1};

std::shared_ptr<Library> readAtOnce(std::shared_ptr<Library> library) {
  library->program();
  library->machineBytesOf("");
  return library;
}

/// A wait in the queue would count as the kernel's time in a profile, and let later work go first.
bool compilesBesideProgram() {
  const Settings& chosen = settings();
  return chosen.drafting == Drafting::IfLarge && chosen.engine == EngineChoice::Auto &&
         !chosen.check && !chosen.deterministic && !chosen.profile && chosen.dump.empty() &&
         chosen.specializing != Specializing::Always && !Queue::tapsOpen;
}

}  // namespace

uint32_t KernelVariant::localBytes() const {
  try {
    return later ? later->await().localBytes : knownLocalBytes;
  } catch (const Error&) {
    return 0;  // its launch reports that
  }
}

LibraryKernel::LibraryKernel(const std::shared_ptr<Library>& library, uint32_t index)
    : library_(library),
      index_(index),
      name_(library->program().kernelName(index)),
      signature_(library->program().signature(index)) {}

std::shared_ptr<Library> LibraryKernel::library() const {
  std::shared_ptr<Library> library = library_.lock();
  expect(library != nullptr, Status::InvalidHandle);
  return library;
}

std::string LibraryKernel::displayName() const { return demangled(name_); }

LibraryKernel::Compilation& LibraryKernel::compiled(const Device& device, CompileTarget target,
                                                    bool mayBeLate) {
  for (Compilation& known : compilations_) {
    if (known.device == &device && known.target == target) {
      return known;
    }
  }
  const std::shared_ptr<Library> owner = library();
  Compilation fresh{.device = &device, .target = std::move(target)};
  try {
    ptx::KernelSlice slice = owner->program().slice(index_);
    if (variableSlots_.empty() && !slice.variables.empty()) {
      variableSlots_ = std::move(slice.variables);
    }
    stubBytes_ = machineBytesOfStub(slice.source);
    fresh.code = std::make_shared<CompiledKernel>(
        mayBeLate ? orderKernel(name_, encode(slice.source), fresh.target)
                  : compileKernel(name_, encode(slice.source), fresh.target, settings().drafting));
  } catch (const Error& error) {
    // The launch's own values are not in question.
    fresh.failure = owner->located(
        error.status() == Status::InvalidValue ? Error(Status::InvalidPtx, error.what()) : error);
  }
  return compilations_.emplace_back(std::move(fresh));
}

KernelVariant LibraryKernel::variant(Device& device, Dim3 block, bool smallGrid,
                                     uint64_t dynamicSharedBytes) {
  const auto classWith = [&](uint32_t staticBytes) {
    return LaunchClass{block, smallGrid,
                       LaunchClass::sharedStepFor(staticBytes + dynamicSharedBytes)};
  };
  const bool mayBeLate = device.capabilities().awaitsCode && compilesBesideProgram();
  try {
    // Only compiling tells how much static shared memory there is.
    const std::optional<KernelVariant> loaded = loadedVariant(device);
    const KernelVariant first = loaded ? *loaded : ownVariant(device, classWith(0), mayBeLate);
    return ownVariant(device, classWith(first.staticSharedBytes), mayBeLate);
  } catch (const Error& error) {
    if (device.fallback() == nullptr) {
      throw;
    }
    // If the fallback fails too, its reason is the one that counts.
    KernelVariant variant = ownVariant(*device.fallback(), classWith(0), /*mayBeLate=*/false);
    announceFallback(error.what());
    return variant;
  }
}

void LibraryKernel::announceFallback(std::string_view reason) {
  if (!fallbackAnnounced_.exchange(true)) {
    logLine(LogLevel::Warning, "{} It runs on the CPU instead.", reason);
  }
}

KernelVariant LibraryKernel::ownVariant(Device& device, const LaunchClass& launches,
                                        bool mayBeLate) {
  std::unique_lock lock(mutex_);
  Compilation& compilation = compiled(device, device.target(launches), mayBeLate);
  if (compilation.failure) {
    throw Error(*compilation.failure);
  }
  if (const std::shared_ptr<const CompiledKernel> code = compilation.code) {
    // Loading takes the dynamic loader's lock, which a constructor that launches us may hold.
    lock.unlock();
    std::shared_ptr<const Kernel> kernel = device.load(*code, displayName());
    lock.lock();
    if (compilation.code) {
      compilation.variant = {std::move(kernel), code->staticSharedBytes, code->localBytes,
                             code->later};
      compilation.code = nullptr;
    }
  }
  return compilation.variant;
}

std::optional<KernelVariant> LibraryKernel::loadedVariant(const Device& device) {
  const std::scoped_lock lock(mutex_);
  for (const Compilation& known : compilations_) {
    if ((known.device == &device || known.device == device.fallback()) && known.variant.kernel) {
      return known.variant;
    }
  }
  return std::nullopt;
}

std::optional<KernelVariant> LibraryKernel::variantWith(const Kernel& code) {
  const std::scoped_lock lock(mutex_);
  const auto found = std::ranges::find(
      compilations_, &code, [](const Compilation& known) { return known.variant.kernel.get(); });
  return found != compilations_.end() ? std::optional(found->variant) : std::nullopt;
}

KernelVariant LibraryKernel::anyVariant(Device& device) {
  if (const std::optional<KernelVariant> loaded = loadedVariant(device)) {
    return *loaded;
  }
  const std::vector<uint32_t>& required = signature_.requiredBlockSize;
  return variant(device,
                 required.empty() ? kLikelyBlock : Dim3{required[0], required[1], required[2]});
}

uint32_t LibraryKernel::staticSharedBytes(Device& device) {
  // Only compiling tells whether a kernel runs on the device or on its fallback.
  if (loadedVariant(device) || device.fallback() != nullptr) {
    return anyVariant(device).staticSharedBytes;
  }
  const std::scoped_lock lock(mutex_);
  const Compilation& lowered = compiled(device, {kNoBackend});
  if (lowered.failure) {
    throw Error(*lowered.failure);
  }
  return lowered.code->staticSharedBytes;
}

void LibraryKernel::throwIfHollow() {
  const std::scoped_lock lock(mutex_);
  const uint64_t bytes = stubBytes_ ? library()->machineBytesOf(name_) : 0;
  // The smallest size may hide a few instructions. Only the default is trusted that far.
  const uint32_t capability = settings().computeCapability;
  const bool doubtful = !signature_.parameters.empty() && stubBytes_ == kLeastMachineBytes &&
                        capability != Settings().computeCapability;
  if (bytes != 0 && (bytes > *stubBytes_ || doubtful)) {
    throw library()->located(
        Error(Status::NoPtx,
              formatted("kernel {}: its PTX, for sm_{}, is a stub, and a GPU would run other code. "
                        "Rebuild it with -arch=sm_{}, or choose another --capability.",
                        displayName(), signature_.target, capability)));
  }
}

KernelLimits& LibraryKernel::limitsOn(int deviceOrdinal) {
  const std::scoped_lock lock(mutex_);
  return limits_[deviceOrdinal];
}

Library::Library(std::function<image::Units()> read, std::function<std::string()> origin,
                 std::function<image::FunctionSizes()> measure)
    : read_(std::move(read)), origin_(std::move(origin)), measure_(std::move(measure)) {}

const ptx::Program& Library::program() {
  const std::scoped_lock lock(mutex_);
  if (!program_ && !failure_) {
    try {
      program_ = std::make_unique<ptx::Program>(withDeviceFunctions(read_()));
    } catch (const Error& error) {
      failure_ = located(error);
    }
    read_ = nullptr;
  }
  if (failure_) {
    throw Error(*failure_);
  }
  return *program_;
}

Error Library::located(const Error& error) const {
  return {error.status(), formatted("{}: {}", origin_(), error.what())};
}

uint64_t Library::machineBytesOf(const std::string& kernel) {
  const std::scoped_lock lock(mutex_);
  if (measure_) {
    machineBytes_ = measure_();
    measure_ = nullptr;
  }
  const auto found = machineBytes_.find(kernel);
  return found == machineBytes_.end() ? 0 : found->second;
}

std::shared_ptr<LibraryKernel> Library::kernel(uint32_t index) {
  const std::scoped_lock lock(mutex_);
  std::shared_ptr<LibraryKernel>& kernel = kernels_[index];
  if (!kernel) {
    kernel = std::make_shared<LibraryKernel>(shared_from_this(), index);
    handles<LibraryKernel>().add(kernel);
  }
  return kernel;
}

std::shared_ptr<LibraryKernel> Library::findKernel(std::string_view name) {
  const std::optional<uint32_t> index = program().findKernel(name);
  return index ? kernel(*index) : nullptr;
}

std::shared_ptr<Module> Library::moduleIn(Context& context) {
  const std::scoped_lock lock(mutex_);
  if (const auto found = modules_.find(&context); found != modules_.end()) {
    return found->second;
  }
  auto module = std::make_shared<Module>(shared_from_this(), context);
  modules_.emplace(&context, module);
  handles<Module>().add(module);
  context.own(module.get(), [self = shared_from_this(), &context] { self->dropModule(context); });
  return module;
}

Address Library::managedVariable(uint32_t index, Context& context, bool& fresh) {
  const std::scoped_lock lock(mutex_);
  fresh = !managed_.contains(index);
  if (fresh) {
    managed_.emplace(index, allocateVariable(program().variables()[index], context));
  }
  return managed_[index];
}

std::vector<Context*> Library::contexts() {
  const std::scoped_lock lock(mutex_);
  std::vector<Context*> contexts;
  contexts.reserve(modules_.size());
  for (const auto& [context, module] : modules_) {
    contexts.push_back(&module->context());
  }
  return contexts;
}

void Library::dropModule(const Context& context) {
  const std::scoped_lock lock(mutex_);
  if (const auto node = modules_.extract(&context)) {
    node.mapped()->withdraw(/*freeVariables=*/false);
  }
}

void Library::unload() {
  const std::scoped_lock lock(mutex_);
  const bool idle = std::ranges::all_of(contexts(), [](Context* context) {
    return context->outstandingWork(Context::Streams::All).empty();
  });
  for (const auto& [context, module] : std::exchange(modules_, {})) {
    module->context().forget(module.get());
    module->withdraw(/*freeVariables=*/idle);
  }
  for (const auto& [index, kernel] : std::exchange(kernels_, {})) {
    handles<LibraryKernel>().remove(kernel.get());
  }
  if (idle) {
    for (const auto& [index, address] : std::exchange(managed_, {})) {
      allocations().remove(address);
    }
  }
}

void Library::unloadWhenUnused() {
  std::ranges::for_each(contexts(), &Context::waitUntilIdle);
  unload();
}

image::FunctionSizes machineCodeInsteadOfPtx(std::span<const std::string_view> fatbins) {
  image::FunctionSizes sizes = image::foreignFunctions(fatbins, reportedCapability().number);
  // Where the default had to be reported, a program may launch for the chosen one all the same.
  if (const uint32_t chosen = settings().computeCapability; chosen != reportedCapability().number) {
    for (const auto& [name, bytes] : image::foreignFunctions(fatbins, chosen)) {
      sizes[name] = std::max(sizes[name], bytes);
    }
  }
  return sizes;
}

std::shared_ptr<Library> loadLibraryFromMemory(const void* image) {
  expect(image != nullptr);
  return readAtOnce(std::make_shared<Library>(
      [image] { return image::ptxInMemory(image, reportedCapability().number); },
      [] { return "a module loaded from memory"; },
      [image] { return machineCodeInsteadOfPtx(image::fatbinsInMemory(image)); }));
}

std::shared_ptr<Library> loadLibraryFromFile(const std::string& path) {
  return readAtOnce(std::make_shared<Library>(
      [path] { return image::ptxInFile(path, reportedCapability().number); },
      [path] { return path; },
      [path] { return machineCodeInsteadOfPtx(image::fatbinsIn(readFile(path).value_or(""))); }));
}

}  // namespace anywarp
