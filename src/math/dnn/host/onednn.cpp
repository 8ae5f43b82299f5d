// Convolutions in floats, by our private copy of oneDNN. It has no threads of its own, and runs on
// the pool's.
#include <dlfcn.h>
#include <oneapi/dnnl/dnnl.h>
#include <oneapi/dnnl/dnnl_threadpool.h>

#include <oneapi/dnnl/dnnl_threadpool_iface.hpp>

#include "math/dnn/convolution.h"
#include "math/dnn/host/arrays.h"
#include "math/dnn/host/unfolding.h"
#include "math/dnn/host/winograd.h"
#include "support/file.h"
#include "support/log.h"

namespace anywarp::math::dnn {
namespace {

void* openOneDnn() {
  const std::string path = ownFolder() + "/onednn/libawnn.so.3";
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) {
    logLine(LogLevel::Info, "convolutions are slower without oneDNN: {}", dlerror());
  }
  return library;
}

/// It is opened only when it is needed, as it is large and wants a recent libstdc++.
struct OneDnn {
  void* library = openOneDnn();

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is declared
#define ANYWARP_FUNCTION(name)                                            \
  decltype(&dnnl_##name) name = reinterpret_cast<decltype(&dnnl_##name)>( \
      library != nullptr ? dlsym(library, "dnnl_" #name) : nullptr)
  ANYWARP_FUNCTION(convolution_backward_data_primitive_desc_create);
  ANYWARP_FUNCTION(convolution_backward_weights_primitive_desc_create);
  ANYWARP_FUNCTION(convolution_forward_primitive_desc_create);
  ANYWARP_FUNCTION(engine_create);
  ANYWARP_FUNCTION(memory_create);
  ANYWARP_FUNCTION(memory_desc_create_with_strides);
  ANYWARP_FUNCTION(memory_desc_create_with_tag);
  ANYWARP_FUNCTION(memory_desc_destroy);
  ANYWARP_FUNCTION(memory_desc_equal);
  ANYWARP_FUNCTION(memory_desc_get_size);
  ANYWARP_FUNCTION(memory_destroy);
  ANYWARP_FUNCTION(primitive_attr_create);
  ANYWARP_FUNCTION(primitive_attr_set_scratchpad_mode);
  ANYWARP_FUNCTION(primitive_create);
  ANYWARP_FUNCTION(primitive_desc_destroy);
  ANYWARP_FUNCTION(primitive_desc_query);
  ANYWARP_FUNCTION(primitive_desc_query_md);
  ANYWARP_FUNCTION(primitive_destroy);
  ANYWARP_FUNCTION(primitive_execute);
  ANYWARP_FUNCTION(reorder_primitive_desc_create);
  ANYWARP_FUNCTION(stream_destroy);
  ANYWARP_FUNCTION(threadpool_interop_set_max_concurrency);
  ANYWARP_FUNCTION(threadpool_interop_stream_create);
#undef ANYWARP_FUNCTION
  // NOLINTEND(bugprone-macro-parentheses)

  dnnl_engine_t engine = nullptr;
  dnnl_primitive_attr_t attributes = nullptr;
  bool usable =
      library != nullptr && engine_create(&engine, dnnl_cpu, 0) == dnnl_success &&
      primitive_attr_create(&attributes) == dnnl_success &&
      primitive_attr_set_scratchpad_mode(attributes, dnnl_scratchpad_mode_user) == dnnl_success;
};

const OneDnn& oneDnn() {
  static const OneDnn instance;
  return instance;
}

void check(dnnl_status_t status) {
  if (status != dnnl_success) {
    fail(status == dnnl_out_of_memory ? Status::OutOfMemory : Status::LaunchFailed,
         "oneDNN failed with its status {}", static_cast<int>(status));
  }
}

class PoolOfHost final : public dnnl::threadpool_interop::threadpool_iface {
 public:
  explicit PoolOfHost(Host& host) : host_(host) {}

  int get_num_threads() const override { return static_cast<int>(host_.threads()); }
  bool get_in_parallel() const override { return sharing_; }
  uint64_t get_flags() const override { return 0; }
  void wait() override {}

  void parallel_for(int count, const std::function<void(int, int)>& task) override {
    sharing_ = true;
    host_.forEach(count, [&](Host& /*own*/, int64_t index) { task(index, count); });
    sharing_ = false;
  }

 private:
  Host& host_;
  bool sharing_ = false;
};

/// oneDNN chooses the layouts that it computes in, and the tensors are reordered to and from those.
class OneDnnConvolution {
 public:
  OneDnnConvolution(Host& host, const Convolution& convolution)
      : host_(host), convolution_(convolution), pool_(host) {
    check(api_.threadpool_interop_set_max_concurrency(pool_.get_num_threads()));
    stream_ = make(api_.threadpool_interop_stream_create, api_.stream_destroy, api_.engine, &pool_);
    // Its kernels for fewer dimensions are more numerous.
    while (firstAxis_ < 4 && convolution.x.size(firstAxis_) == 1 &&
           convolution.w.size(firstAxis_) == 1 && convolution.y.size(firstAxis_) == 1 &&
           convolution.slides[firstAxis_ - 2].before == 0) {
      ++firstAxis_;
    }
  }

  void run() {
    using Result = Convolution::Result;
    const Result result = convolution_.result;
    const bool forward = result == Result::Y;
    const std::array<Operand, 3> operands{
        {{convolution_.y, false, forward ? DNNL_ARG_DST : DNNL_ARG_DIFF_DST},
         {convolution_.x, false, result == Result::X ? DNNL_ARG_DIFF_SRC : DNNL_ARG_SRC},
         {convolution_.w, true, result == Result::W ? DNNL_ARG_DIFF_WEIGHTS : DNNL_ARG_WEIGHTS}}};
    const Operand& written = operands.at(static_cast<size_t>(result));
    dnnl_primitive_desc_t plan =
        describe(anyLayout(operands[1]), anyLayout(operands[2]), anyLayout(operands[0]));
    if (isReferenceCode(plan)) {
      convolveByUnfolding(host_, convolution_);
      return;
    }
    const auto wantedFor = [&](const Operand& operand) {
      return api_.primitive_desc_query_md(plan, dnnl_query_exec_arg_md, operand.role);
    };
    Arguments arguments;
    for (const Operand& operand : operands) {
      if (&operand != &written) {
        arguments.emplace_back(operand.role, fetch(operand, wantedFor(operand)));
      }
    }
    Output output = convolution_.output();
    output.tensor = reachToWrite(host_, output.tensor);
    const bool direct = output.overwrites() && isPlain(output.tensor);
    const Tensor sums =
        direct ? output.tensor
               : output.tensor.packedAt(Type::F32, allocate(4 * output.tensor.elements()));
    const Memory last{layoutOf({sums, written.isFilter}), sums.data};
    const Memory first = inLayout(last, wantedFor(written));
    arguments.emplace_back(written.role, first);
    execute(plan, arguments);
    reorder(first, last);
    if (!direct) {
      blend(host_, sums, output);
    }
  }

 private:
  struct Operand {
    Tensor tensor;
    bool isFilter;
    int role = 0;
  };
  struct Memory {
    const_dnnl_memory_desc_t layout;
    Address data;
  };
  using Arguments = std::vector<std::pair<int, Memory>>;

  /// An object that lasts as long as this does.
  template <typename Object, typename... Parameters, typename... Values>
  Object* make(dnnl_status_t (*create)(Object**, Parameters...), dnnl_status_t (*destroy)(Object*),
               Values... values) {
    Object* object = nullptr;
    check(create(&object, values...));
    objects_.emplace_back(object, destroy);
    return object;
  }

  Address allocate(size_t bytes) {
    return reinterpret_cast<Address>(host_.temporary(Type::U8, bytes).data);
  }

  /// Whether oneDNN can take it as it is: its axes must nest.
  static bool isPlain(const Tensor& tensor) {
    std::array<Axis, kMostAxes> axes = tensor.axes;
    std::ranges::sort(axes, {}, &Axis::stride);
    int64_t extent = 1;
    return !isInteger(tensor.type) && std::ranges::all_of(axes, [&](const Axis& axis) {
      return axis.size == 1 || axis.stride >= std::exchange(extent, axis.size * axis.stride);
    });
  }

  /// A filter gains an axis for the groups.
  std::array<std::vector<dnnl_dim_t>, 2> sizesAndStrides(const Operand& operand) const {
    std::vector<Axis> axes(operand.tensor.axes.begin(), operand.tensor.axes.begin() + 5);
    axes.erase(axes.begin() + 2, axes.begin() + firstAxis_);
    if (const int64_t groups = convolution_.groups(); operand.isFilter && groups > 1) {
      axes[0].size /= groups;
      axes.insert(axes.begin(), {groups, axes[0].size * axes[0].stride});
    }
    std::array<std::vector<dnnl_dim_t>, 2> lists;
    for (const Axis& axis : axes) {
      lists[0].push_back(axis.size);
      lists[1].push_back(axis.size == 1 ? 1 : axis.stride);
    }
    return lists;
  }

  dnnl_memory_desc_t anyLayout(const Operand& operand) {
    const auto [sizes, strides] = sizesAndStrides(operand);
    return make(api_.memory_desc_create_with_tag, api_.memory_desc_destroy, sizes.size(),
                sizes.data(), dnnl_f32, dnnl_format_tag_any);
  }

  dnnl_memory_desc_t layoutOf(const Operand& operand) {
    const auto [sizes, strides] = sizesAndStrides(operand);
    const dnnl_data_type_t narrow = operand.tensor.type == Type::F16 ? dnnl_f16 : dnnl_bf16;
    return make(api_.memory_desc_create_with_strides, api_.memory_desc_destroy, sizes.size(),
                sizes.data(), operand.tensor.type == Type::F32 ? dnnl_f32 : narrow, strides.data());
  }

  dnnl_primitive_desc_t describe(dnnl_memory_desc_t x, dnnl_memory_desc_t w, dnnl_memory_desc_t y) {
    std::array<std::array<dnnl_dim_t, DNNL_MAX_NDIMS>, 4> lists{};
    auto& [strides, gaps, before, after] = lists;
    for (int axis = 0; firstAxis_ + axis < 5; ++axis) {
      const Slide& slide = convolution_.slides[firstAxis_ - 2 + axis];
      strides[axis] = slide.stride;
      gaps[axis] = slide.dilation - 1;
      before[axis] = slide.before;
      after[axis] = slide.after;
    }
    const auto destroy = api_.primitive_desc_destroy;
    constexpr dnnl_alg_kind_t kDirect = dnnl_convolution_direct;
    dnnl_primitive_desc_t forward =
        make(api_.convolution_forward_primitive_desc_create, destroy, api_.engine,
             dnnl_forward_training, kDirect, x, w, nullptr, y, strides.data(), gaps.data(),
             before.data(), after.data(), api_.attributes);
    switch (convolution_.result) {
      case Convolution::Result::X:
        return make(api_.convolution_backward_data_primitive_desc_create, destroy, api_.engine,
                    kDirect, x, w, y, strides.data(), gaps.data(), before.data(), after.data(),
                    forward, api_.attributes);
      case Convolution::Result::W:
        return make(api_.convolution_backward_weights_primitive_desc_create, destroy, api_.engine,
                    kDirect, x, w, nullptr, y, strides.data(), gaps.data(), before.data(),
                    after.data(), forward, api_.attributes);
      default:
        return forward;
    }
  }

  /// It has only that for some shapes, which then take a hundred times as long.
  bool isReferenceCode(dnnl_primitive_desc_t plan) const {
    const char* name = nullptr;
    check(api_.primitive_desc_query(plan, dnnl_query_impl_info_str, 0, static_cast<void*>(&name)));
    return std::string_view(name).starts_with("ref");
  }

  /// The memory itself if it has the layout, or else room for a copy.
  Memory inLayout(const Memory& memory, const_dnnl_memory_desc_t layout) {
    const bool same = api_.memory_desc_equal(memory.layout, layout) != 0;
    return {layout, same ? memory.data : allocate(api_.memory_desc_get_size(layout))};
  }

  Memory fetch(Operand operand, const_dnnl_memory_desc_t wanted) {
    operand.tensor = reachToRead(host_, operand.tensor);
    if (!isPlain(operand.tensor)) {
      operand.tensor = packedCopy(host_, operand.tensor, Type::F32);
    }
    const Memory given{layoutOf(operand), operand.tensor.data};
    const Memory ready = inLayout(given, wanted);
    reorder(given, ready);
    return ready;
  }

  void reorder(const Memory& from, const Memory& to) {
    if (from.data != to.data) {
      execute(make(api_.reorder_primitive_desc_create, api_.primitive_desc_destroy, from.layout,
                   api_.engine, to.layout, api_.engine, api_.attributes),
              {{DNNL_ARG_FROM, from}, {DNNL_ARG_TO, to}});
    }
  }

  void execute(dnnl_primitive_desc_t plan, Arguments arguments) {
    const_dnnl_memory_desc_t scratch =
        api_.primitive_desc_query_md(plan, dnnl_query_scratchpad_md, 0);
    if (const size_t bytes = api_.memory_desc_get_size(scratch); bytes > 0) {
      arguments.push_back({DNNL_ARG_SCRATCHPAD, {scratch, allocate(bytes)}});
    }
    std::vector<dnnl_exec_arg_t> list;
    for (const auto& [role, memory] : arguments) {
      list.push_back({role, make(api_.memory_create, api_.memory_destroy, memory.layout,
                                 api_.engine, reinterpret_cast<void*>(memory.data))});
    }
    check(api_.primitive_execute(make(api_.primitive_create, api_.primitive_destroy, plan), stream_,
                                 static_cast<int>(list.size()), list.data()));
  }

  const OneDnn& api_ = oneDnn();
  Host& host_;
  const Convolution& convolution_;
  PoolOfHost pool_;
  std::vector<std::shared_ptr<void>> objects_;
  dnnl_stream_t stream_;
  int firstAxis_ = 2;  // of space, that oneDNN is told of
};

}  // namespace

/// The first call loads oneDNN, which the pool's threads could not: they must not call dlopen.
Verdict Convolution::suitsHost() const {
  if (x.type == Type::F64) {
    return Verdict::no("oneDNN has no doubles");
  }
  return oneDnn().usable ? Verdict::yes() : Verdict::no("oneDNN cannot be loaded");
}

void Convolution::computeOnHost(Host& host) const {
  if (!suitsWinograd(*this) || !convolveByWinograd(host, *this)) {
    OneDnnConvolution(host, *this).run();
  }
}

}  // namespace anywarp::math::dnn
