// A plan is only a layout: PocketFFT keeps its own tables, and needs no work area.
#include <atomic>

#include "api/cufft/arguments.h"

namespace anywarp::math::cufft {
namespace {

struct Plan {
  std::optional<Layout> layout;
  Stream stream;
};

const void* keyOf(cufftHandle handle) { return reinterpret_cast<void*>(intptr_t{handle}); }

Plan& planOf(cufftHandle handle) { return *handles<Plan>().get(keyOf(handle)); }

const Layout& layoutOf(cufftHandle handle) {
  const std::optional<Layout>& layout = planOf(handle).layout;
  if (!layout) {
    fail(Status::InvalidHandle, "the plan was created, but never made");
  }
  return *layout;
}

cufftHandle addPlan(const std::optional<Layout>& layout) {
  static std::atomic<cufftHandle> last = 0;
  openDevice();
  const cufftHandle handle = ++last;
  handles<Plan>().add(keyOf(handle), std::make_shared<Plan>(Plan{layout}));
  return handle;
}

void makePlan(cufftHandle handle, const Layout& layout, size_t* workBytes) {
  planOf(handle).layout = layout;
  storeIfWanted(workBytes, 0);
}

/// An estimate has no plan.
void reportSize(std::optional<cufftHandle> handle, const Layout& /*checked*/, size_t* workBytes) {
  if (handle) {
    planOf(*handle);
  }
  pointee(workBytes) = 0;
}

Types typesOf(Type input, Type output, Type execution) {
  const Type real = realOf(execution);
  if (!isComplex(execution) || isInteger(real) || realOf(input) != real || realOf(output) != real ||
      (!isComplex(input) && !isComplex(output))) {
    throw LibraryStatus{CUFFT_INVALID_TYPE, "the data types do not go together"};
  }
  return {input, output};
}

}  // namespace

constinit const StatusCodes kStatusCodes{CUFFT_INVALID_VALUE, CUFFT_INVALID_PLAN,
                                         CUFFT_ALLOC_FAILED,  CUFFT_NOT_SUPPORTED,
                                         CUFFT_EXEC_FAILED,   CUFFT_INTERNAL_ERROR};

void getVersion(Version version, int* output) { storeIfWanted(output, version.number(1000)); }
SERVE_BY_RELEASE(cufftGetVersion, getVersion);

void getProperty(Version version, libraryPropertyType part, int* output) {
  if (static_cast<unsigned>(part) > PATCH_LEVEL) {
    throw LibraryStatus{CUFFT_INVALID_TYPE};
  }
  pointee(output) = version.property(part);
}
SERVE_BY_RELEASE(cufftGetProperty, getProperty);

void create(cufftHandle* output) { pointee(output) = addPlan({}); }
SERVE(cufftCreate, create);

/// Programs keep -1 for no plan.
void destroy(cufftHandle handle) {
  expect(handle == -1 || handles<Plan>().remove(keyOf(handle)) != nullptr, Status::InvalidHandle);
}
SERVE(cufftDestroy, destroy);

void setStream(cufftHandle handle, cudaStream_t stream) { planOf(handle).stream = Stream(stream); }
SERVE(cufftSetStream, setStream);

void plan1d(cufftHandle* output, int x, Types types, int batch) {
  pointee(output) = addPlan(Layout(types, 1, &x, batch));
}
SERVE(cufftPlan1d, plan1d);

void plan2d(cufftHandle* output, int x, int y, Types types) {
  pointee(output) = addPlan(Layout(types, 2, std::array{x, y}.data(), 1));
}
SERVE(cufftPlan2d, plan2d);

void plan3d(cufftHandle* output, int x, int y, int z, Types types) {
  pointee(output) = addPlan(Layout(types, 3, std::array{x, y, z}.data(), 1));
}
SERVE(cufftPlan3d, plan3d);

void planMany(cufftHandle* output, int rank, Sides n, Sides in, int inStride, int inDistance,
              Sides out, int outStride, int outDistance, Types types, int batch) {
  pointee(output) = addPlan(
      Layout(types, rank, n, batch, {in, inStride, inDistance}, {out, outStride, outDistance}));
}
SERVE(cufftPlanMany, planMany);

void make1d(cufftHandle handle, int x, Types types, int batch, size_t* workBytes) {
  makePlan(handle, Layout(types, 1, &x, batch), workBytes);
}
SERVE(cufftMakePlan1d, make1d);

void make2d(cufftHandle handle, int x, int y, Types types, size_t* workBytes) {
  makePlan(handle, Layout(types, 2, std::array{x, y}.data(), 1), workBytes);
}
SERVE(cufftMakePlan2d, make2d);

void make3d(cufftHandle handle, int x, int y, int z, Types types, size_t* workBytes) {
  makePlan(handle, Layout(types, 3, std::array{x, y, z}.data(), 1), workBytes);
}
SERVE(cufftMakePlan3d, make3d);

void makeMany(cufftHandle handle, int rank, Sides n, Sides in, int64_t inStride, int64_t inDistance,
              Sides out, int64_t outStride, int64_t outDistance, Types types, int64_t batch,
              size_t* workBytes) {
  makePlan(handle,
           Layout(types, rank, n, batch, {in, inStride, inDistance}, {out, outStride, outDistance}),
           workBytes);
}
SERVE(cufftMakePlanMany, makeMany);
SERVE(cufftMakePlanMany64, makeMany);

void makeTyped(cufftHandle handle, int rank, Sides n, Sides in, int64_t inStride,
               int64_t inDistance, Type inType, Sides out, int64_t outStride, int64_t outDistance,
               Type outType, int64_t batch, size_t* workBytes, Type execution) {
  makeMany(handle, rank, n, in, inStride, inDistance, out, outStride, outDistance,
           typesOf(inType, outType, execution), batch, workBytes);
}
SERVE(cufftXtMakePlanMany, makeTyped);

void getSize(cufftHandle handle, size_t* workBytes) {
  planOf(handle);
  pointee(workBytes) = 0;
}
SERVE(cufftGetSize, getSize);

void size1d(std::optional<cufftHandle> handle, int x, Types types, int batch, size_t* workBytes) {
  reportSize(handle, Layout(types, 1, &x, batch), workBytes);
}
SERVE(cufftGetSize1d, size1d);
SERVE(cufftEstimate1d, size1d, std::nullopt);

void size2d(std::optional<cufftHandle> handle, int x, int y, Types types, size_t* workBytes) {
  reportSize(handle, Layout(types, 2, std::array{x, y}.data(), 1), workBytes);
}
SERVE(cufftGetSize2d, size2d);
SERVE(cufftEstimate2d, size2d, std::nullopt);

void size3d(std::optional<cufftHandle> handle, int x, int y, int z, Types types,
            size_t* workBytes) {
  reportSize(handle, Layout(types, 3, std::array{x, y, z}.data(), 1), workBytes);
}
SERVE(cufftGetSize3d, size3d);
SERVE(cufftEstimate3d, size3d, std::nullopt);

void sizeMany(std::optional<cufftHandle> handle, int rank, Sides n, Sides in, int64_t inStride,
              int64_t inDistance, Sides out, int64_t outStride, int64_t outDistance, Types types,
              int64_t batch, size_t* workBytes) {
  reportSize(
      handle,
      Layout(types, rank, n, batch, {in, inStride, inDistance}, {out, outStride, outDistance}),
      workBytes);
}
SERVE(cufftGetSizeMany, sizeMany);
SERVE(cufftGetSizeMany64, sizeMany);
SERVE(cufftEstimateMany, sizeMany, std::nullopt);

void sizeTyped(cufftHandle handle, int rank, Sides n, Sides in, int64_t inStride,
               int64_t inDistance, Type inType, Sides out, int64_t outStride, int64_t outDistance,
               Type outType, int64_t batch, size_t* workBytes, Type execution) {
  sizeMany(handle, rank, n, in, inStride, inDistance, out, outStride, outDistance,
           typesOf(inType, outType, execution), batch, workBytes);
}
SERVE(cufftXtGetSizeMany, sizeTyped);

void manageWorkArea(cufftHandle handle, Unused /*setting*/) { planOf(handle); }
ACCEPT(cufftSetWorkArea, manageWorkArea);
ACCEPT(cufftSetAutoAllocation, manageWorkArea);
ACCEPT(cufftXtSetWorkArea, manageWorkArea);

void setWorkAreaPolicy(cufftHandle handle, Unused /*policy*/, Unused /*workSize*/) {
  planOf(handle);
}
ACCEPT(cufftXtSetWorkAreaPolicy, setWorkAreaPolicy);

/// A transform with a real signal has only one direction.
void execute(cufftHandle handle, const void* input, void* output, int direction) {
  const Layout& layout = layoutOf(handle);
  const auto [from, to] = layout.types;
  expect(input != nullptr && output != nullptr);
  expect(from != to || direction == CUFFT_FORWARD || direction == CUFFT_INVERSE);
  if (addressOf(input) % sizeOf(realOf(from)) != 0 || addressOf(output) % sizeOf(realOf(to)) != 0) {
    fail(Status::InvalidValue, "a signal is not aligned to its elements");
  }
  transform(planOf(handle).stream,
            layout.between(addressOf(input), addressOf(output),
                           from == to ? direction == CUFFT_FORWARD : isComplex(to)));
}
SERVE(cufftXtExec, execute);

void executeAs(cufftType type, cufftHandle handle, const void* input, void* output, int direction) {
  if (layoutOf(handle).types != decode(type)) {
    fail(Status::InvalidValue, "the plan is for another type of transform");
  }
  execute(handle, input, output, direction);
}
SERVE(cufftExecC2C, executeAs, CUFFT_C2C);
SERVE(cufftExecZ2Z, executeAs, CUFFT_Z2Z);

void executeReal(cufftType type, cufftHandle handle, const void* input, void* output) {
  executeAs(type, handle, input, output, 0);
}
SERVE(cufftExecR2C, executeReal, CUFFT_R2C);
SERVE(cufftExecC2R, executeReal, CUFFT_C2R);
SERVE(cufftExecD2Z, executeReal, CUFFT_D2Z);
SERVE(cufftExecZ2D, executeReal, CUFFT_Z2D);

}  // namespace anywarp::math::cufft
