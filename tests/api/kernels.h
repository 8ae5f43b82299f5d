#pragma once

#include <condition_variable>
#include <mutex>

namespace harness {

/// `step(word, digit)` appends a decimal digit, so that a word shows the order of the launches.
inline constexpr const char* kKernels = R"(
.version 8.0
.target sm_75
.address_size 64
.visible .global .align 4 .u32 counter = 7;
.visible .global .align 4 .u32 zeros[4];
.visible .global .align 8 .u64 pointer = generic(counter);
.visible .global .attribute(.managed) .align 4 .u32 managed = 5;

.visible .entry nothing() { ret; }

.visible .entry step(.param .u64 word, .param .u32 digit) {
  .reg .u64 %a;
  .reg .u32 %old, %digit;
  ld.param.u64 %a, [word];
  ld.param.u32 %digit, [digit];
  ld.u32 %old, [%a];
  mad.lo.u32 %old, %old, 10, %digit;
  st.u32 [%a], %old;
  ret;
}

.visible .entry add(.param .u32 amount, .param .u64 words) .maxntid 256, 1, 1 {
  .reg .u64 %a, %offset;
  .reg .u32 %i, %n, %t, %x, %amount;
  ld.param.u64 %a, [words];
  ld.param.u32 %amount, [amount];
  mov.u32 %i, %ctaid.x;
  mov.u32 %n, %ntid.x;
  mov.u32 %t, %tid.x;
  mad.lo.u32 %i, %i, %n, %t;
  mad.wide.u32 %a, %i, 4, %a;
  ld.u32 %x, [%a];
  add.u32 %x, %x, %amount;
  st.u32 [%a], %x;
  ret;
}

.visible .entry count() {
  .reg .u32 %old;
  atom.global.add.u32 %old, [counter], 1;
  atom.global.add.u32 %old, [managed], 1;
  ret;
}

.visible .entry tile(.param .u64 word) {
  .shared .align 4 .u32 cells[256];
  .reg .u64 %a;
  .reg .u32 %x;
  ld.param.u64 %a, [word];
  ld.u32 %x, [%a];
  st.volatile.shared.u32 [cells + 1020], %x;
  ret;
}
)";

/// Holds a stream up, as its host function, until it is opened. It must outlive that stream's work.
class Gate {
 public:
  static void block(void* gate) {
    auto& self = *static_cast<Gate*>(gate);
    std::unique_lock lock(self.mutex_);
    self.opened_.wait(lock, [&] { return self.open_; });
  }

  void open() {
    const std::scoped_lock lock(mutex_);
    open_ = true;
    opened_.notify_all();
  }

 private:
  std::mutex mutex_;
  std::condition_variable opened_;
  bool open_ = false;
};

}  // namespace harness
