#include "gpu.h"

#include <elf.h>
#include <sys/mman.h>

#include <cstdlib>
#include <cstring>
#include <fstream>
#include <sstream>

#include "temporary_folder.h"

namespace checks {
namespace {

constexpr size_t kPage = 4096;
constexpr uint64_t kScratchAddress = uint64_t{7} << 40;

std::string clang(const std::string& target, const std::string& arguments) {
  const anywarp::TemporaryFolder folder;
  const std::string output = folder.path() + "/kernels.co";
  const std::string command = "'" CLANG "' --target=amdgcn-amd-amdhsa -mcpu=" + target +
                              " -mcode-object-version=5 " + arguments + " -o '" + output + "'";
  if (std::system(command.c_str()) != 0) {  // NOLINT(bugprone-command-processor)
    throw std::runtime_error("failed: " + command);
  }
  return (std::ostringstream() << std::ifstream(output, std::ios::binary).rdbuf()).str();
}

template <class T>
const T& fieldAt(const std::string& file, size_t offset) {
  return *reinterpret_cast<const T*>(&file.at(offset));
}

}  // namespace

std::vector<std::string> targets() {
  const char* setting = std::getenv("TARGETS");
  std::istringstream list(setting != nullptr ? setting : ALL_TARGETS);
  std::vector<std::string> names;
  for (std::string name; std::getline(list, name, ',');) {
    names.push_back(name);
  }
  return names;
}

const std::string& compiled(const std::string& target, const std::string& file,
                            const std::string& options) {
  static std::map<std::array<std::string, 3>, std::string> built;
  std::string& code = built[{target, file, options}];
  if (code.empty()) {
    code = clang(target,
                 "-std=c++20 -nogpulib -ffreestanding -O2 -ffp-contract=off -fno-math-errno "
                 "-fno-exceptions -Wall "
                 "-Werror " +
                     options + " -xc++ '" KERNELS "/" + file + "'");
  }
  return code;
}

std::string assembled(const std::string& target, const Assembly& assembly) {
  const bool cdna = target == "gfx90a" || target == "gfx942";
  const bool gfx12 = target == "gfx1201";
  const anywarp::TemporaryFolder folder;
  const std::string source = folder.path() + "/kernel.s";
  std::ofstream(source) << ".text\n.protected test\n.globl test\n.p2align 8\ntest:\n"
                        << (gfx12 ? "s_mov_b32 s10, ttmp9\n" : "s_mov_b32 s10, s2\n")
                        << "s_load_dwordx2 s[2:3], s[0:1], 0\n"
                        << (gfx12 ? "s_wait_kmcnt 0\n" : "s_waitcnt lgkmcnt(0)\n") << assembly.body
                        << "\ns_endpgm\n.rodata\n.p2align 6\n.amdhsa_kernel test\n"
                        << ".amdhsa_user_sgpr_kernarg_segment_ptr 1\n"
                        << ".amdhsa_next_free_sgpr 24\n.amdhsa_float_denorm_mode_32 3\n"
                        << ".amdhsa_next_free_vgpr " << assembly.vectors << "\n"
                        << ".amdhsa_group_segment_fixed_size " << assembly.sharedBytes << "\n"
                        << (cdna ? ".amdhsa_accum_offset 24\n" : "")
                        << (target.starts_with("gfx1") ? ".amdhsa_wavefront_size32 1\n" : "")
                        << assembly.directives << "\n.end_amdhsa_kernel\n";
  return clang(target, "'" + source + "'");
}

Gpu::Gpu(const std::string& target, const std::string& codeObject, uint64_t seed,
         const std::string& countsFile)
    : processor_(simulator::Processor::create({target, kComputeUnits, seed, countsFile}, *this)) {
  load(codeObject);
}

Gpu::~Gpu() {
  processor_.reset();
  for (const auto& [end, mapping] : mappings_) {
    munmap(mapping.data, mapping.bytes + kPage);
  }
}

std::future<std::optional<Failure>> Gpu::start(const Launch& launch) {
  const std::span arguments = allocate<const void*>(64);
  std::ranges::copy(launch.arguments, arguments.begin());
  const auto* descriptor = reinterpret_cast<const uint32_t*>(symbols_.at(launch.kernel + ".kd"));
  simulator::Dispatch dispatch{.workgroup = launch.workgroup,
                               .privateBytes = descriptor[1] + launch.moreScratch,
                               .groupBytes = descriptor[0],
                               .descriptor = reinterpret_cast<uint64_t>(descriptor),
                               .arguments = reinterpret_cast<uint64_t>(arguments.data()),
                               .queue = launch.queue,
                               .acquire = launch.acquire,
                               .release = simulator::FenceScope::System};
  for (size_t axis = 0; axis < 3; ++axis) {
    dispatch.grid.at(axis) = launch.workgroups.at(axis) * launch.workgroup.at(axis);
  }
  constexpr uint32_t kSwizzles = 1U << 31;
  constexpr uint32_t kAddsLane = 1U << 23;
  dispatch.scratch = {kScratchAddress,
                      (dispatch.privateBytes * 64 + 1023) & ~1023U,
                      64,
                      {0, (kScratchAddress >> 32) | kSwizzles, UINT32_MAX, kAddsLane}};
  const auto ended = std::make_shared<std::promise<std::optional<Failure>>>();
  processor_->start(dispatch, [ended](const auto& failure) { ended->set_value(failure); });
  return ended->get_future();
}

std::string Gpu::run(const Launch& launch) {
  return start(launch).get().value_or(Failure()).message;
}

std::optional<simulator::Mapping> Gpu::find(uint64_t address) const {
  const std::scoped_lock lock(mutex_);
  const auto found = mappings_.upper_bound(address);
  if (found == mappings_.end() || found->second.start > address) {
    return std::nullopt;
  }
  return found->second;
}

std::byte* Gpu::map(size_t bytes, simulator::Mapping mapping) {
  mapping.bytes = (bytes + kPage - 1) & -kPage;
  mapping.data = static_cast<std::byte*>(mmap(
      nullptr, mapping.bytes + kPage, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  mapping.start = reinterpret_cast<uint64_t>(mapping.data);
  const std::scoped_lock lock(mutex_);
  mappings_[mapping.start + mapping.bytes] = mapping;
  return mapping.data;
}

void Gpu::load(const std::string& codeObject) {
  const auto& header = fieldAt<Elf64_Ehdr>(codeObject, 0);
  const std::span sections(&fieldAt<Elf64_Shdr>(codeObject, header.e_shoff), header.e_shnum);
  const std::span segments(&fieldAt<Elf64_Phdr>(codeObject, header.e_phoff), header.e_phnum);
  size_t bytes = 0;
  for (const Elf64_Phdr& segment : segments) {
    bytes = std::max(bytes, segment.p_vaddr + segment.p_memsz);
  }
  std::byte* base = map(bytes, {.writable = true, .executable = true});
  for (const Elf64_Phdr& segment : segments) {
    std::memcpy(base + segment.p_vaddr, &codeObject[segment.p_offset], segment.p_filesz);
  }
  for (const Elf64_Shdr& section : sections) {
    for (size_t at = section.sh_offset;
         section.sh_entsize != 0 && at < section.sh_offset + section.sh_size;
         at += section.sh_entsize) {
      if (section.sh_type == SHT_DYNSYM) {
        const auto& symbol = fieldAt<Elf64_Sym>(codeObject, at);
        symbols_[&codeObject[sections[section.sh_link].sh_offset + symbol.st_name]] =
            base + symbol.st_value;
      } else if (section.sh_type == SHT_RELA) {  // all are relative
        const auto& relocation = fieldAt<Elf64_Rela>(codeObject, at);
        *reinterpret_cast<std::byte**>(base + relocation.r_offset) = base + relocation.r_addend;
      }
    }
  }
}

}  // namespace checks
