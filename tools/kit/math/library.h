// A vendor's dense libraries, which are opened at run time. Failures are thrown.
#pragma once

#include <functional>
#include <initializer_list>
#include <memory>

#include "problem.h"

namespace anywarp::kit {

/// In the device's memory. A product is u = a v, whose sums have 32 bits unless they are doubles.
/// Eigenvectors replace `a`, of which the lower triangle is read.
struct Operands {
  void* a = nullptr;
  void* u = nullptr;
  void* v = nullptr;
  void* values = nullptr;
  int* info = nullptr;
};

/// The process ends with its problem, so nothing is ever freed.
class Library {
 public:
  virtual ~Library() = default;

  virtual void* allocate(size_t bytes) = 0;
  virtual void upload(void* to, const void* from, size_t bytes) = 0;
  virtual void download(void* to, const void* from, size_t bytes) = 0;
  virtual void wait() = 0;

  /// Allocates the workspace, and returns what queues the call.
  virtual std::function<void()> prepare(const Problem& problem, const Operands& at) = 0;
  /// Whether the right singular vectors come as rows.
  virtual bool transposesV(Routine routine) const = 0;
};

/// cuBLAS and cuSOLVER, whether NVIDIA's or ours.
std::unique_ptr<Library> openCuda();
/// rocBLAS and rocSOLVER.
std::unique_ptr<Library> openRocm();

class SharedObject {
 public:
  /// The first that can be opened.
  SharedObject(std::initializer_list<const char*> names);

  /// For a function that returns 0, or else an error. Its dependencies are searched too.
  template <typename Function, typename... Arguments>
  void call(const std::string& name, Arguments... arguments) const {
    expectZero(name, reinterpret_cast<Function*>(find(name))(arguments...));
  }

 private:
  void* find(const std::string& name) const;
  static void expectZero(const std::string& name, int status);

  void* handle_ = nullptr;
};

/// The address of a product's alpha or beta, in the type of its sums.
const void* zeroOrOne(Element element, int which);

}  // namespace anywarp::kit
