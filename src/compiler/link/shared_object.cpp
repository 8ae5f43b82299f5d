#include "compiler/link/shared_object.h"

#include <lld/Common/Driver.h>
#include <llvm/ADT/ScopeExit.h>
#include <llvm/Support/MemoryBuffer.h>
#include <sys/mman.h>
#include <unistd.h>

#include "compiler/ir/llvm.h"

LLD_HAS_DRIVER(elf)

namespace anywarp::compiler {
namespace {

/// lld works on files. One in memory needs no writable folder, and no cleaning up after a crash.
class MemoryFile {
 public:
  MemoryFile() : descriptor_(memfd_create("anywarp-link", MFD_CLOEXEC)) {
    if (descriptor_ < 0) {
      fail(Status::OperatingSystem, "cannot create a file in memory: {}", std::strerror(errno));
    }
  }
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;
  ~MemoryFile() { close(descriptor_); }

  int descriptor() const { return descriptor_; }
  std::string path() const { return formatted("/proc/self/fd/{}", descriptor_); }

 private:
  int descriptor_;
};

/// lld would replace a named output by renaming, so the only way into a MemoryFile is "-".
void withStandardOutputIn(const MemoryFile& file, llvm::function_ref<void()> action) {
  const int original = dup(STDOUT_FILENO);
  dup2(file.descriptor(), STDOUT_FILENO);
  const llvm::scope_exit restore([&] {
    llvm::outs().flush();
    dup2(original, STDOUT_FILENO);
    close(original);
  });
  action();
}

}  // namespace

std::string linkSharedObject(std::span<const std::string> objects) {
  const std::vector<MemoryFile> inputs(objects.size());
  const MemoryFile output;
  std::vector<std::string> paths;
  for (const auto [input, object] : llvm::zip_equal(inputs, objects)) {
    llvm::raw_fd_ostream(input.descriptor(), /*shouldClose=*/false) << object;
    paths.push_back(input.path());
  }
  std::vector arguments{"ld.lld",
                        "--shared",
                        "--no-undefined",
                        "--threads=1",
                        "--eh-frame-hdr",
                        "--hash-style=both",
                        "-z",
                        "noexecstack",
                        "-z",
                        "norelro",
                        "-o",
                        "-"};
  llvm::append_range(arguments, llvm::map_range(paths, std::mem_fn(&std::string::c_str)));
  std::string problems;
  withStandardOutputIn(output, [&] {
    llvm::raw_string_ostream messages(problems);
    const lld::Result result =
        lld::lldMain(arguments, messages, messages, {{lld::Gnu, &lld::elf::link}});
    if (result.retCode != 0) {
      throw InternalError(formatted("linking failed: {}", problems));
    }
  });
  const auto linked = llvm::MemoryBuffer::getFile(output.path());
  require(static_cast<bool>(linked), "the linker's output can be read");
  return (*linked)->getBuffer().str();
}

}  // namespace anywarp::compiler
