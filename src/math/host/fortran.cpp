#include "math/host/fortran.h"

#include <climits>

#include "math/host/convert.h"
#include "math/host/openblas.h"

namespace anywarp::math {

class FortranCall {
 public:
  FortranCall(Host& host, const Routine& routine, Type type, std::initializer_list<Argument> list)
      : host_(host), type_(type), routine_(routine.at(static_cast<size_t>(type))) {
    for (const Argument& argument : list) {
      append(argument);
    }
  }

  int runWithInfo() {
    const int& info = appendInteger(0);
    if (workspaceCount_ > 0) {
      run();
      allocateWorkspaces();
    }
    run();
    return info;
  }

  void run() const {
    const OpenBlasSession session(host_);
    invoke(std::make_index_sequence<kSlots>());
    session.throwIfRejected();
  }

 private:
  /// The most that a routine takes, with the hidden lengths of its letters.
  static constexpr size_t kSlots = 24;

  struct WantedWorkspace {
    Type type;
    size_t slot;
    std::complex<double> answer;  // room for one element of any type
  };

  /// The slots after the last argument hold 1, the length of each letter. The caller clears the
  /// stack, so those that the routine does not take do no harm.
  template <size_t... kIndex>
  void invoke(std::index_sequence<kIndex...> /*slots*/) const {
    const auto slot = [&](size_t index) { return index < count_ ? slots_[index] : uintptr_t{1}; };
    reinterpret_cast<void (*)(decltype(slot(kIndex))...)>(routine_)(slot(kIndex)...);
  }

  void appendAddress(const void* address) {
    slots_.at(count_++) = reinterpret_cast<uintptr_t>(address);
  }

  static int narrowInteger(int64_t value) {
    if (value < INT_MIN || value > INT_MAX) {
      fail(Status::NotSupported, "a size of {} is more than the host's BLAS takes", value);
    }
    return static_cast<int>(value);
  }

  const int& appendInteger(int64_t value) {
    int& integer = integers_.at(count_) = narrowInteger(value);
    appendAddress(&integer);
    return integer;
  }

  void append(const Argument& argument) {
    using Kind = Argument::Kind;
    if (argument.kind_ == Kind::Array || argument.kind_ == Kind::Strided) {
      appendAddress(argument.array_);
    }
    // The processors that we run on are little-endian, so an integer is a letter too.
    if (argument.kind_ == Kind::Integer || argument.kind_ == Kind::Letter ||
        argument.kind_ == Kind::Strided) {
      appendInteger(argument.integer_);
    }
    const auto workspace = static_cast<Workspace>(argument.integer_);
    if (argument.kind_ == Kind::Workspace && (workspace != Workspace::Real || isComplex(type_))) {
      const std::array types{type_, realOf(type_), Type::I32};
      WantedWorkspace& wanted = workspaces_.at(workspaceCount_++);
      wanted = {types.at(argument.integer_), count_};
      appendAddress(&wanted.answer);
      appendInteger(-1);
    }
  }

  void allocateWorkspaces() {
    for (size_t index = 0; index < workspaceCount_; ++index) {
      const WantedWorkspace& wanted = workspaces_[index];
      // A large size that comes as a float may have been rounded down.
      const double asked = Number(wanted.type, &wanted.answer).value().real();
      const int size = narrowInteger(static_cast<int64_t>(asked * (1 + 0x1p-22)) + 1);
      slots_[wanted.slot] = reinterpret_cast<uintptr_t>(host_.temporary(wanted.type, size).data);
      integers_[wanted.slot + 1] = size;
    }
  }

  Host& host_;
  Type type_;
  void (*routine_)();
  std::array<uintptr_t, kSlots> slots_;
  std::array<int, kSlots> integers_;
  size_t count_ = 0;
  std::array<WantedWorkspace, 3> workspaces_;
  size_t workspaceCount_ = 0;
};

void callBlas(Host& host, const Routine& routine, Type type, std::initializer_list<Argument> list) {
  FortranCall(host, routine, type, list).run();
}

int callLapack(Host& host, const Routine& routine, Type type,
               std::initializer_list<Argument> list) {
  return FortranCall(host, routine, type, list).runWithInfo();
}

}  // namespace anywarp::math
