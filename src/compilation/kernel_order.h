#pragma once

#include <memory>
#include <optional>
#include <string>

#include "compilation/kernel_cache.h"

namespace anywarp {

/// Has one of the idle compilers, or a new one, answer an encoded request. Throws Error.
CompiledKernel askCompiler(const std::string& path, std::string_view request);

/// A request, and its places in the cache. Copies are cheap.
class KernelOrder {
 public:
  /// `name`, mangled or not, is for the message of an Error.
  KernelOrder(std::string_view name, const CompileRequest& request);

  KernelOrder specializedFor(const KnownLaunch& known) const;

  size_t bytes() const { return request_->size(); }
  /// Of its final code.
  const CacheKey& key() const { return key_; }

  std::optional<CompiledKernel> find(Drafting drafting) const;
  /// Finds out only whether it can be compiled, and its shared memory.
  CompiledKernel lower() const;
  /// Also stores it.
  CompiledKernel compile(Drafting drafting) const;
  void leaveToFinisher() const;

 private:
  CompiledKernel ask(const CompileRequest& request) const;
  CacheKey keyOfDraft(Drafting drafting) const;

  std::string name_;
  std::string path_;
  std::string build_;
  std::shared_ptr<const std::string> request_;
  CacheKey key_;
};

}  // namespace anywarp
