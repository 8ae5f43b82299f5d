#include "engines/kernel_runner.h"

#include <cstdio>

#include "compilation/compiler_process.h"
#include "device/cpu/cpu_device.h"
#include "protocol/cpu_abi.h"
#include "ptx/program.h"
#include "support/bytes.h"

namespace anywarp::test {
namespace {

class Words {
 public:
  Words(Device& device, size_t count, MemoryKind kind)
      : device_(device),
        extent_{count * sizeof(uint32_t)},
        address_(device.allocate(extent_.rowBytes + 1, kind)) {}
  Words(const Words&) = delete;
  Words& operator=(const Words&) = delete;
  ~Words() { device_.free(address_); }

  Address address() const { return address_; }
  Copy upload(const std::vector<uint32_t>& from) const { return {{address_}, at(from), extent_}; }
  Copy download(std::vector<uint32_t>& to) const { return {at(to), {address_}, extent_}; }

 private:
  static Pitched at(const std::vector<uint32_t>& words) {
    return {reinterpret_cast<Address>(words.data())};
  }

  Device& device_;
  Extent extent_;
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

CompiledKernel compileFor(const CompileTarget& target, const TestKernel& kernel,
                          const Build& build) {
  const ptx::Program program({kernel.ptx});
  const KnownLaunch known{{kernel.block.x, kernel.block.y, kernel.block.z},
                          {{{2 * sizeof(Address), sizeof kernel.number}, kernel.number}}};
  const std::string request = encode(CompileRequest{encode(program.slice(0).source),
                                                    target,
                                                    {build.disabled, build.dump, /*validate=*/true},
                                                    build.drafting,
                                                    build.specializes ? known : KnownLaunch{}});
  // A new compiler writes to what is standard error now, which a test may be capturing.
  static const std::string path = settings().compiler.empty() ? COMPILER : settings().compiler;
  static CompilerProcess usual(path);
  const auto response = decode<CompileResponse>(
      (build.dump.empty() ? usual.exchange(request) : CompilerProcess(path).exchange(request))
          .value());
  if (!response.succeeded) {
    throw Error(response.status, response.message);
  }
  return response.kernel;
}

std::vector<uint32_t> runOn(Device& device, const TestKernel& kernel,
                            const CompiledKernel& compiled, MemoryKind kind) {
  std::vector<uint32_t> results(kernel.outputWords);
  const Words output(device, results.size(), kind);
  const Words input(device, kernel.input.size(), kind);
  ByteWriter writer;
  writer(output.address(), input.address(), kernel.number);
  const std::string parameters = writer.take();
  const auto bytes = std::as_bytes(std::span(parameters));

  const auto group = device.createQueueGroup();
  const auto queue = group->createQueue();
  queue->submit(input.upload(kernel.input));
  queue->wait(queue->submit(output.upload(results)));
  queue->submit(Launch{.kernel = device.load(compiled, "k"),
                       .grid = kernel.grid,
                       .block = kernel.block,
                       .dynamicSharedBytes = kernel.dynamicSharedBytes,
                       .parameters = {bytes.begin(), bytes.end()}});
  queue->wait(queue->submit(output.download(results)));
  if (const auto fault = group->fault()) {
    throw Error(*fault);
  }
  return results;
}

CompiledKernel compileKernel(const TestKernel& kernel, const Build& build) {
  const cpu::CompileOptions options{
      .processor = build.processor,
      .engine = build.engine,
      .layout = cpu::warpLayoutOf(kernel.block.x, kernel.block.y, kernel.block.z,
                                  kernel.grid.x <= kSmallGridBlocks)};
  return compileFor({"cpu", encode(options)}, kernel, build);
}

std::vector<uint32_t> runKernel(const TestKernel& kernel, const Build& build) {
  static Device* const device = cpu::createDevice().release();
  return runOn(*device, kernel, compileKernel(kernel, build));
}

std::string differenceOf(const std::vector<uint32_t>& expected,
                         const std::vector<uint32_t>& actual) {
  const auto [wanted, got] = std::ranges::mismatch(expected, actual);
  return wanted == expected.end()
             ? ""
             : formatted("word {} is {}, not {}", wanted - expected.begin(), *got, *wanted);
}

bool accepts(const std::string& command, std::string_view input) {
  FILE* tool = popen(command.c_str(), "w");  // NOLINT(bugprone-command-processor): the tests' own
  const bool written =
      tool != nullptr && std::fwrite(input.data(), 1, input.size(), tool) == input.size();
  return tool != nullptr && pclose(tool) == 0 && written;
}

}  // namespace anywarp::test
