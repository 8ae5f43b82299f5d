// Every mnemonic that LLVM can decode is simulated, but for those named here.
#include <regex>
#include <set>

#include "decode/disassembler.h"
#include "decode/families.h"
#include "gpu.h"

namespace checks {
namespace {

const std::regex kLeftOut(
    // Graphics.
    "image_.*|tbuffer_.*|buffer_.*format.*|exp|export|v_interp_.*|v_cube.*|v_mullit_f32|"
    "v_screen_partition.*|(lds|ds)_(direct|param)_load|ds_bvh.*|ds_.*_gs_reg_rtn|s_wait_event|"
    "s_endpgm_ordered_ps_done|s_setkill|global_atomic_ordered_add_b64|"
    // Trap handlers, debuggers and GDS.
    "s_rfe.*|s_cbranch_cdbg.*|s_endpgm_saved|s_sendmsghalt|s_code_end|v_illegal|s_icache_inv|"
    "ds_gws.*|ds_ordered_count|"
    // LLVM does not select these.
    "s_(buffer_|scratch_)?(store|atomic)_.*|s_scratch_load.*|s_dcache_discard.*|s_atc_probe.*|"
    "s_cbranch_(join|._fork)|s_setvskip|s_subvector.*|._movrelsd_2_b32|v_swaprel_b32|ds_.*src2.*|"
    "ds_condxchg32.*|ds_nop|.*_addtid.*|v_(exp|log)_legacy_f32|v_clrexcp|"
    // It selects these only for their own intrinsics or features.
    "v_smfmac_.*|v_swmmac_.*|v_m?qsad_.*|v_cvt_sr_.*|v_trig_preop_f64|.*_load_lds_.*|"
    "buffer_store_lds_dword|global_load_tr_.*|.*_(load|store)_block|s_alloc_vgpr|"
    "s_barrier_(init|join|leave)|s_get_barrier_state");

/// Encodings with each value of the upper bits, where the opcodes are, and a few sets of operands.
std::vector<std::array<uint32_t, 5>> encodings() {
  // First those that are simulated with only one operand: waits, messages and a barrier.
  std::vector<std::array<uint32_t, 5>> all{{0xbbfd0000}, {0xbd7d0000}, {0xbc7c0000}, {0xbcfc0000},
                                           {0xbdfc0000}, {0xbf900001}, {0xbfb60001}, {0xbe804c83},
                                           {0xbe804d83}, {0xbf94ffff}, {0xbc7d0000}};
  for (uint32_t opcode = 0; opcode < 256; ++opcode) {
    for (const uint32_t vector : {0x7e080110U, 0x7e080010U, 0x7e000000U}) {
      all.push_back({vector | opcode << 9});
    }
    all.push_back({0x7c000910 | opcode << 17});
    all.push_back({0x00080910 | opcode % 64 << 25, 0x1234});
    all.push_back({0x80040402 | opcode << 23, 0x1234});
    for (const uint32_t scalar : {0xbe840002U, 0xbe800002U, 0xbe840000U, 0xbe8000c1U}) {
      all.push_back({scalar | opcode << 8});
    }
    for (const uint32_t control : {0xbf000402U, 0xbf800000U}) {
      all.push_back({control | opcode % 128 << 16});
    }
  }
  for (uint32_t top = 0x30000; top < 0x40000; ++top) {
    const uint32_t encoding = top >> 12;
    if (encoding >= 0x33 && encoding <= 0x35 && top % 4 == 0) {
      for (const uint32_t sources : {0x0412110cU, 0x0012110cU, 0x0002110cU, 0x10cU, 0x90cU, 0xcU}) {
        all.push_back({top << 14 | 0x20, sources});
      }
    } else if (encoding == 0x3b || encoding == 0x31) {
      all.push_back({top << 14 | 0x7c, 0, 0});
    } else if (top % 4 == 0) {
      for (const uint32_t operands : {0x8U, 0x608U, 0x02000008U, 0x02000608U, 0x02040608U}) {
        all.push_back({top << 14, operands});
      }
    }
  }
  return all;
}

using Coverage = OnEachTarget;

TEST_P(Coverage, ReachesTheRareInstructionsToo) {
  const simulator::Target& gpu = simulator::targetNamed(target());
  const simulator::Disassembler disassembler(gpu, lanes());
  simulator::Opcodes opcodes;
  std::set<std::string> simulated;
  std::map<std::string, std::string> failures;
  for (const auto& words : encodings()) {
    const std::string text = disassembler.disassemble(std::as_bytes(std::span(words))).text;
    const std::string mnemonic = text.substr(0, text.find(' '));
    if (text.empty() || text.find("/*") != std::string::npos || simulated.contains(mnemonic)) {
      continue;
    }
    try {
      simulator::Statement statement(text, words[0], gpu, {lanes(), 106, 512, 256});
      decode(statement, opcodes);
      simulated.insert(mnemonic);
      failures.erase(mnemonic);
    } catch (const Failure& failure) {
      failures[mnemonic] = text + ": " + failure.message;
    }
  }
  EXPECT_GT(simulated.size(), 900);
  for (const auto& [mnemonic, failure] : failures) {
    const std::string name = std::regex_replace(mnemonic, std::regex("_e(32|64)$"), "");
    EXPECT_TRUE(std::regex_match(name, kLeftOut)) << failure;
  }
}

RUN_ON_EACH_TARGET(Coverage);

}  // namespace
}  // namespace checks
