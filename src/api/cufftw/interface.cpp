// FFTW's functions have no status: a failure is a message, and a null plan. Planning costs nothing
// and never touches a signal, and an input is always kept, so no flag matters.
#include <cstdio>
#include <cstdlib>

#include "api/cufftw/arguments.h"

#define SERVE_FFTW(name, ...) SERVE_SD(fftwf_##name, fftw_##name, __VA_ARGS__)
#define SERVE_FFTW_ALIKE(serve, name, function) \
  serve(fftwf_##name, function);                \
  serve(fftw_##name, function)

namespace anywarp::math::cufftw {
namespace {

constexpr const char* kWisdom = "anywarp needs no wisdom\n";

void* keep(Plan plan) { return handles<Plan>().add(std::make_shared<Plan>(std::move(plan))); }

std::shared_ptr<const Plan> planOf(const void* handle) {
  auto plan = handles<Plan>().find(handle);
  if (plan == nullptr) {
    fail(Status::InvalidValue, "the plan is null, or has been destroyed");
  }
  return plan;
}

void expectList(int count, const void* list) {
  if (count < 0 || (count > 0 && list == nullptr)) {
    fail(Status::InvalidValue, "a rank is negative, or its array is null");
  }
}

/// Without an embedding, the last side is halved if it is the complex one of a real transform, and
/// padded if it is the real one and in place.
std::vector<int64_t> stepsOf(std::span<const int> sizes, const int* embedding, int64_t stride,
                             int64_t lastSide) {
  std::vector<int64_t> steps(sizes.size(), stride);
  for (size_t axis = sizes.size(); axis-- > 1;) {
    const int64_t plain = axis + 1 == sizes.size() ? lastSide : sizes[axis];
    if (__builtin_mul_overflow(steps[axis], embedding != nullptr ? embedding[axis] : plain,
                               &steps[axis - 1])) {
      fail(Status::InvalidValue, "a signal is too large");
    }
  }
  return steps;
}

template <typename Given>
std::vector<Dimension> dimensionsOf(int rank, const Given* given) {
  expectList(rank, given);
  std::vector<Dimension> dimensions;
  for (const Given& dimension : std::span(given, rank)) {
    dimensions.push_back({dimension.n, dimension.is, dimension.os});
  }
  return dimensions;
}

int signOf(Form form) { return form == Form::ToReal ? FFTW_BACKWARD : FFTW_FORWARD; }

}  // namespace

constinit const StatusCodes kStatusCodes{CUFFT_INVALID_VALUE, CUFFT_INVALID_PLAN,
                                         CUFFT_ALLOC_FAILED,  CUFFT_NOT_SUPPORTED,
                                         CUFFT_EXEC_FAILED,   CUFFT_INTERNAL_ERROR};

void* planMany(Type real, Form form, int rank, const int* n, int count, const void* input,
               const int* inEmbedding, int inStride, int inDistance, const void* output,
               const int* outEmbedding, int outStride, int outDistance, int sign,
               Unused /*flags*/) {
  expectList(rank, n);
  const std::span sizes(n, rank);
  const int64_t whole = sizes.empty() ? 1 : sizes.back();
  const int64_t half = form == Form::Complex ? whole : whole / 2 + 1;
  const int64_t padded = input == output ? 2 * half : whole;
  const auto in = stepsOf(sizes, inEmbedding, inStride, form == Form::FromReal ? padded : half);
  const auto out = stepsOf(sizes, outEmbedding, outStride, form == Form::ToReal ? padded : half);
  std::vector<Dimension> dimensions(rank);
  for (int axis = 0; axis < rank; ++axis) {
    dimensions[axis] = {sizes[axis], in[axis], out[axis]};
  }
  return keep({real, form, dimensions, {{count, inDistance, outDistance}}, input, output, sign});
}
SERVE_FFTW(plan_many_dft, planMany, Form::Complex);

void* planManyReal(Type real, Form form, int rank, const int* n, int count, const void* input,
                   const int* inEmbedding, int inStride, int inDistance, const void* output,
                   const int* outEmbedding, int outStride, int outDistance, Unused flags) {
  return planMany(real, form, rank, n, count, input, inEmbedding, inStride, inDistance, output,
                  outEmbedding, outStride, outDistance, signOf(form), flags);
}
SERVE_FFTW(plan_many_dft_r2c, planManyReal, Form::FromReal);
SERVE_FFTW(plan_many_dft_c2r, planManyReal, Form::ToReal);

void* planOne(Type real, int rank, const int* n, const void* input, const void* output, int sign,
              Unused flags) {
  return planMany(real, Form::Complex, rank, n, 1, input, nullptr, 1, 0, output, nullptr, 1, 0,
                  sign, flags);
}
SERVE_FFTW(plan_dft, planOne);

void* planOneReal(Type real, Form form, int rank, const int* n, const void* input,
                  const void* output, Unused flags) {
  return planManyReal(real, form, rank, n, 1, input, nullptr, 1, 0, output, nullptr, 1, 0, flags);
}
SERVE_FFTW(plan_dft_r2c, planOneReal, Form::FromReal);
SERVE_FFTW(plan_dft_c2r, planOneReal, Form::ToReal);

/// For the functions that have a parameter for each side.
template <typename... Side>
struct WithSides {
  static void* plan(Type real, Side... sides, const void* input, const void* output, int sign,
                    Unused flags) {
    return planOne(real, sizeof...(sides), std::array{sides...}.data(), input, output, sign, flags);
  }
  static void* planReal(Type real, Form form, Side... sides, const void* input, const void* output,
                        Unused flags) {
    return planOneReal(real, form, sizeof...(sides), std::array{sides...}.data(), input, output,
                       flags);
  }
};
using Line = WithSides<int>;
SERVE_FFTW(plan_dft_1d, Line::plan);
SERVE_FFTW(plan_dft_r2c_1d, Line::planReal, Form::FromReal);
SERVE_FFTW(plan_dft_c2r_1d, Line::planReal, Form::ToReal);
using Plane = WithSides<int, int>;
SERVE_FFTW(plan_dft_2d, Plane::plan);
SERVE_FFTW(plan_dft_r2c_2d, Plane::planReal, Form::FromReal);
SERVE_FFTW(plan_dft_c2r_2d, Plane::planReal, Form::ToReal);
using Volume = WithSides<int, int, int>;
SERVE_FFTW(plan_dft_3d, Volume::plan);
SERVE_FFTW(plan_dft_r2c_3d, Volume::planReal, Form::FromReal);
SERVE_FFTW(plan_dft_c2r_3d, Volume::planReal, Form::ToReal);

template <typename Given>
void* planGuru(Type real, Form form, int rank, const Given* dimensions, int batchRank,
               const Given* batch, const void* input, const void* output, int sign,
               Unused /*flags*/) {
  return keep({real, form, dimensionsOf(rank, dimensions), dimensionsOf(batchRank, batch), input,
               output, sign});
}
SERVE_FFTW(plan_guru_dft, planGuru<fftw_iodim>, Form::Complex);
SERVE_FFTW(plan_guru64_dft, planGuru<fftw_iodim64>, Form::Complex);

template <typename Given>
void* planGuruReal(Type real, Form form, int rank, const Given* dimensions, int batchRank,
                   const Given* batch, const void* input, const void* output, Unused flags) {
  return planGuru(real, form, rank, dimensions, batchRank, batch, input, output, signOf(form),
                  flags);
}
SERVE_FFTW(plan_guru_dft_r2c, planGuruReal<fftw_iodim>, Form::FromReal);
SERVE_FFTW(plan_guru_dft_c2r, planGuruReal<fftw_iodim>, Form::ToReal);
SERVE_FFTW(plan_guru64_dft_r2c, planGuruReal<fftw_iodim64>, Form::FromReal);
SERVE_FFTW(plan_guru64_dft_c2r, planGuruReal<fftw_iodim64>, Form::ToReal);

void executePlan(const void* handle) {
  const auto plan = planOf(handle);
  plan->execute(plan->transform.input.data, plan->transform.output.data);
}
SERVE_FFTW_ALIKE(SERVE, execute, executePlan);

void executeOn(Type real, Form form, const void* handle, const void* input, const void* output) {
  const auto plan = planOf(handle);
  if (plan->real != real || plan->form != form) {
    fail(Status::InvalidValue, "the plan is for another type of transform");
  }
  plan->execute(addressOf(input), addressOf(output));
}
SERVE_FFTW(execute_dft, executeOn, Form::Complex);
SERVE_FFTW(execute_dft_r2c, executeOn, Form::FromReal);
SERVE_FFTW(execute_dft_c2r, executeOn, Form::ToReal);

void destroyPlan(const void* handle) {
  handles<Plan>().remove(handle != nullptr ? planOf(handle).get() : nullptr);
}
SERVE_FFTW_ALIKE(SERVE, destroy_plan, destroyPlan);

void* allocateSignal(size_t bytes) {
  constexpr size_t kAlignment = 64;
  void* memory = nullptr;
  return posix_memalign(&memory, kAlignment, std::max<size_t>(bytes, 1)) == 0 ? memory : nullptr;
}
SERVE_FFTW_ALIKE(SERVE, malloc, allocateSignal);

void freeSignal(void* memory) { std::free(memory); }
SERVE_FFTW_ALIKE(SERVE, free, freeSignal);

// There is no planner. As in NVIDIA's library, wisdom is one line that says nothing, and every
// figure of a plan is 1.

void exportWisdom(FILE* file) { std::fputs(kWisdom, &pointee(file)); }
SERVE_FFTW_ALIKE(ACCEPT, export_wisdom_to_file, exportWisdom);

int importWisdom(FILE* file) {
  std::array<char, 64> line{};
  return std::fgets(line.data(), line.size(), &pointee(file)) != nullptr &&
         std::string_view(line.data()) == kWisdom;
}
SERVE_FFTW_ALIKE(ACCEPT, import_wisdom_from_file, importWisdom);

void ignoreArgument(Unused /*argument*/) {}
SERVE_FFTW_ALIKE(ACCEPT, set_timelimit, ignoreArgument);
SERVE_FFTW_ALIKE(ACCEPT, print_plan, ignoreArgument);

double unmeasuredCost(Unused /*plan*/) { return 1; }
SERVE_FFTW_ALIKE(ACCEPT, cost, unmeasuredCost);

void uncountedOperations(Unused /*plan*/, double* sums, double* products, double* fused) {
  storeIfWanted(sums, 1);
  storeIfWanted(products, 1);
  storeIfWanted(fused, 1);
}
SERVE_FFTW_ALIKE(ACCEPT, flops, uncountedOperations);

void cleanUp() {}
SERVE_FFTW_ALIKE(ACCEPT, cleanup, cleanUp);

}  // namespace anywarp::math::cufftw
