#include "api/forwarding/original.h"

#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

#include <algorithm>
#include <string>
#include <vector>

#include "protocol/library_request.h"
#include "support/log.h"

extern "C" {
[[gnu::visibility("default")]] constinit anywarp::LibraryRequest anywarp_library_request{};
}

namespace anywarp::api {
namespace {

/// Opens a library unless it is one of ours.
void* openOriginal(const std::string& path) {
  // Not dlopen, which a program's sanitizer intercepts: the loader must see that it is we who ask.
  void* library = path.starts_with(kOriginalPrefix) || access(path.c_str(), R_OK) == 0
                      ? dlmopen(LM_ID_BASE, path.c_str(), RTLD_NOW)
                      : nullptr;
  if (library != nullptr && dlsym(library, kLibraryRequestSymbol) != nullptr) {
    dlclose(library);
    return nullptr;
  }
  return library;
}

bool needsUs(const link_map& object, std::string_view name) {
  uintptr_t strings = 0;
  for (const ElfW(Dyn)* entry = object.l_ld; entry->d_tag != DT_NULL; ++entry) {
    strings = entry->d_tag == DT_STRTAB ? entry->d_un.d_ptr : strings;
  }
  // The dynamic loader relocates the entry, unless the section is read-only.
  strings += strings < object.l_addr ? object.l_addr : 0;
  for (const ElfW(Dyn)* entry = object.l_ld; entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == DT_NEEDED &&
        reinterpret_cast<const char*>(strings + entry->d_un.d_val) == name) {
      return true;
    }
  }
  return false;
}

void appendSearchPath(link_map* object, std::vector<std::string>& folders) {
  Dl_serinfo size{};
  if (dlinfo(object, RTLD_DI_SERINFOSIZE, &size) != 0) {
    return;
  }
  std::vector<Dl_serinfo> buffer(size.dls_size / sizeof size + 1, size);
  if (dlinfo(object, RTLD_DI_SERINFO, buffer.data()) == 0) {
    const Dl_serpath* paths = buffer.front().dls_serpath;
    for (unsigned index = 0; index < size.dls_cnt; ++index) {
      folders.emplace_back(paths[index].dls_name);
    }
  }
}

/// Where the program's objects look for libraries. Those that are linked to this one come first.
std::vector<std::string> searchedFolders(std::string_view name) {
  link_map* first = nullptr;
  dlinfo(dlopen(nullptr, RTLD_LAZY), RTLD_DI_LINKMAP, static_cast<void*>(&first));
  std::vector<std::string> folders;
  for (const bool linked : {true, false}) {
    for (link_map* object = first; object != nullptr; object = object->l_next) {
      if (object->l_ld != nullptr && needsUs(*object, name) == linked) {
        appendSearchPath(object, folders);
      }
    }
  }
  return folders;
}

void* findOriginal() {
  const char* requested = anywarp_library_request.name.data();
  const std::string name = *requested != '\0' ? requested : ANYWARP_SONAME;
  void* library = nullptr;
  if (const size_t slash = name.rfind('/'); slash != std::string::npos) {
    // The dynamic loader has taken the program's spelling of the path as a name of ours.
    library = openOriginal(std::string(name).insert(slash, "/."));
  } else {
    for (const std::string& folder : searchedFolders(name)) {
      library = library != nullptr ? library : openOriginal(formatted("{}/{}", folder, name));
    }
    // This reaches ld.so.cache.
    library = library != nullptr ? library : openOriginal(formatted("{}{}", kOriginalPrefix, name));
  }
  if (library == nullptr) {
    logLine(LogLevel::Error,
            "the program needs NVIDIA's {}, which anywarp does not replace, and it cannot be "
            "loaded. Install it, or add its folder to LD_LIBRARY_PATH.",
            name);
  }
  return library;
}

}  // namespace

void* originalFunction(const char* name) noexcept {
  static void* const library = findOriginal();
  void* function = library != nullptr ? dlsym(library, name) : nullptr;
  if (library != nullptr && function == nullptr) {
    logLine(LogLevel::Error, "NVIDIA's {} has no function {}. Install a newer one.", ANYWARP_SONAME,
            name);
  }
  return function;
}

}  // namespace anywarp::api
