#include "engines/kernel_runner.h"

#include "compiler/compile.h"
#include "protocol/cpu_abi.h"
#include "ptx/program.h"
#include "support/bytes.h"

namespace anywarp::test {
namespace {

class Words {
 public:
  Words(Device& device, const std::vector<uint32_t>& values)
      : device_(device),
        count_(values.size()),
        address_(device.allocate((count_ + 1) * sizeof(uint32_t), MemoryKind::Managed)) {
    std::ranges::copy(values, data());
  }
  Words(const Words&) = delete;
  Words& operator=(const Words&) = delete;
  ~Words() { device_.free(address_); }

  Address address() const { return address_; }
  std::vector<uint32_t> read() const { return {data(), data() + count_}; }

 private:
  uint32_t* data() const { return reinterpret_cast<uint32_t*>(address_); }

  Device& device_;
  size_t count_;
  Address address_;
};

}  // namespace

std::string kernelOpening(const std::string& declarations) {
  return ".version 8.0\n.target sm_80\n.address_size 64\n" + declarations + R"(
.visible .entry k(.param .u64 out, .param .u64 in, .param .u32 number) {
.reg .b64 %out, %in;
.reg .b32 %number, %thread, %threads, %global, %x, %y, %z, %width, %height, %depth, %block, %lane;
ld.param.u64 %out, [out];
ld.param.u64 %in, [in];
ld.param.u32 %number, [number];
cvta.to.global.u64 %out, %out;
cvta.to.global.u64 %in, %in;
mov.u32 %x, %tid.x;
mov.u32 %y, %tid.y;
mov.u32 %z, %tid.z;
mov.u32 %width, %ntid.x;
mov.u32 %height, %ntid.y;
mov.u32 %depth, %ntid.z;
mov.u32 %block, %ctaid.x;
mov.u32 %lane, %laneid;
mad.lo.u32 %thread, %z, %height, %y;
mad.lo.u32 %thread, %thread, %width, %x;
mul.lo.u32 %threads, %width, %height;
mul.lo.u32 %threads, %threads, %depth;
mad.lo.u32 %global, %block, %threads, %thread;
)";
}

CompiledKernel compileKernel(const TestKernel& kernel, const Build& build) {
  const ptx::Program program({kernel.ptx});
  const cpu::CompileOptions options{
      .processor = build.processor,
      .engine = build.engine,
      .layout = cpu::warpLayoutOf(kernel.block.x, kernel.block.y, kernel.block.z,
                                  kernel.grid.x <= kSmallGridBlocks)};
  const CompileResponse response = compiler::compile(
      {encode(program.slice(0).source), {"cpu", encode(options)}, build.disabled, build.dump});
  if (!response.succeeded) {
    throw Error(response.status, response.message);
  }
  return response.kernel;
}

std::vector<uint32_t> runKernel(const TestKernel& kernel, const Build& build) {
  Device& device = *openDevices().front();
  const Words output(device, std::vector<uint32_t>(kernel.outputWords));
  const Words input(device, kernel.input);
  ByteWriter writer;
  writer(output.address(), input.address(), kernel.number);
  const std::string parameters = writer.take();
  const auto bytes = std::as_bytes(std::span(parameters));

  const auto group = device.createQueueGroup();
  const auto queue = group->createQueue();
  queue->wait(queue->submit(Launch{.kernel = device.load(compileKernel(kernel, build), "k"),
                                   .grid = kernel.grid,
                                   .block = kernel.block,
                                   .parameters = {bytes.begin(), bytes.end()}}));
  if (const auto fault = group->fault()) {
    throw Error(*fault);
  }
  return output.read();
}

}  // namespace anywarp::test
