#include "cli/accommodations.h"

#include <array>
#include <cstdlib>
#include <filesystem>

#include "compilation/kernel_cache.h"
#include "support/error.h"
#include "support/settings.h"
#include "support/variables.h"

namespace anywarp::cli {
namespace {

/// What a value's path starts from.
enum class Base { None, Libraries, Cache };

struct Accommodation {
  const char* variable;
  const char* value;
  Base base = Base::None;
  const char* flag = nullptr;  // if the variable is a list of flags
};

constexpr auto kAccommodations = std::to_array<Accommodation>({
    // llama.cpp's fused matrix-vector products could write over their input until its pull request
    // 21566. A GPU that runs all blocks at once often gets away with that.
    {"GGML_CUDA_DISABLE_FUSION", "1"},

    // These compile kernels as they run, and must stop at PTX.
    {"TRITON_PTXAS_PATH", "/toolkit/bin/ptxas", Base::Libraries},
    {"CUPY_COMPILE_WITH_PTX", "1"},
    {"XLA_FLAGS", "/toolkit", Base::Libraries, "xla_gpu_cuda_data_dir"},

    // Triton links its launchers against the driver, which it would seek through ldconfig.
    {"TRITON_LIBCUDA_PATH", "", Base::Libraries},

    // What they then keep is PTX, which must not mix with the cubins that they keep for a GPU.
    {"TRITON_CACHE_DIR", "/clients/triton", Base::Cache},
    {"TORCHINDUCTOR_CACHE_DIR", "/clients/inductor", Base::Cache},
    {"PYTORCH_KERNEL_CACHE_PATH", "/clients/pytorch", Base::Cache},
    {"CUPY_CACHE_DIR", "/clients/cupy", Base::Cache},
    // These would find cubins that nvcc made outside anywarp, with no PTX.
    {"PYCUDA_CACHE_DIR", "/clients/pycuda", Base::Cache},
    {"FLASHINFER_WORKSPACE_BASE", "/clients/flashinfer", Base::Cache},
    {"TORCH_EXTENSIONS_DIR", "/clients/torch-extensions", Base::Cache},

    // XLA would compile and time dozens of its own products, none of which beats our cuBLAS.
    {"XLA_FLAGS", "0", Base::None, "xla_gpu_autotune_level"},
    {"XLA_FLAGS", "false", Base::None, "xla_gpu_enable_triton_gemm"},
    // It would take three quarters of the device's memory, which may be the machine's.
    {"XLA_PYTHON_CLIENT_PREALLOCATE", "false"},

    // DeepSpeed would refuse an nvcc of another release than PyTorch's. Here, all releases of the
    // runtime are one library.
    {"DS_SKIP_CUDA_CHECK", "1"},

    // See vllm/anywarp_vllm.py.
    {"PYTHONPATH", "/anywarp_vllm-1-py3-none-any.whl", Base::Libraries},
});

std::string quotedForXla(std::string_view value) {
  std::string quoted = "\"";
  for (const char letter : value) {
    quoted.append(letter == '"' || letter == '\\' ? 1 : 0, '\\').push_back(letter);
  }
  return quoted + '"';
}

void addFlag(const char* variable, std::string_view flag, std::string_view value) {
  const char* inherited = std::getenv(variable);
  const std::string_view flags = inherited != nullptr ? inherited : "";
  const size_t start = flags.find_first_not_of(" \t\n");
  const bool namesFile = start != std::string_view::npos && flags[start] != '-';
  if (!namesFile && flags.find(flag) == std::string_view::npos) {
    const std::string added = formatted("--{}={} {}", flag, quotedForXla(value), flags);
    setenv(variable, added.c_str(), 1);
  }
}

void addToSearchPath(const char* variable, const std::string& entry) {
  const std::string_view entries = variableText(variable).value_or("");
  if (entries.find(entry) == std::string_view::npos) {
    setenv(variable, formatted("{}{}{}", entries, entries.empty() ? "" : ":", entry).c_str(), 1);
  }
}

}  // namespace

std::vector<std::string> clientCacheFolders() {
  std::vector<std::string> folders;
  for (const Accommodation& each : kAccommodations) {
    if (each.base == Base::Cache) {
      folders.push_back(userCacheFolder() + each.value);
    }
  }
  return folders;
}

void accommodateClients(const std::string& libraries) {
  const std::array<std::string, 3> folders{"", libraries, userCacheFolder()};
  for (const auto& [variable, ending, base, flag] : kAccommodations) {
    const std::string& folder = folders.at(static_cast<size_t>(base));
    if (base != Base::None && folder.empty()) {
      continue;
    }
    const std::string value = folder + ending;
    if (std::error_code ignored; base == Base::Cache && settings().cacheMebibytes > 0) {
      std::filesystem::create_directories(value, ignored);  // PyTorch would not
    }
    if (flag != nullptr) {
      addFlag(variable, flag, value);
    } else if (variable == std::string_view("PYTHONPATH")) {
      addToSearchPath(variable, value);
    } else {
      setenv(variable, value.c_str(), 0);
    }
  }
}

}  // namespace anywarp::cli
