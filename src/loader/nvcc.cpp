#include "loader/nvcc.h"

#include "loader/pages.h"
#include "loader/process.h"
#include "protocol/nvcc_request.h"

namespace anywarp::loader {

void divertIfNvcc() {
  // Its file tells, as links and scripts give it other names.
  const Text program = programFile();
  if (withoutPrefix(program.view(), program.view().rfind('/')) != "/nvcc") {
    return;
  }
  if (const std::string_view mark = environmentVariable(kPlainNvccVariable); mark == "1") {
    const_cast<char&>(mark.front()) = '0';  // it does not hold for this one's children
    return;
  }
  size_t count = 0;
  while (programArguments()[count] != nullptr) {
    ++count;
  }
  const Pages memory((count + 3) * sizeof(char*));
  const Text wrapper{libraryFolder(), "anywarp-nvcc"};
  if (!memory.bytes().empty()) {
    auto* arguments = reinterpret_cast<const char**>(memory.bytes().data());
    arguments[0] = wrapper.terminated();
    arguments[1] = program.terminated();
    std::copy_n(programArguments(), count, arguments + 2);
    systemCall(SYS_execve, wrapper.terminated(), arguments, startingEnvironment());
  }
  complain({"cannot run ", wrapper.view(),
            ", so nvcc's output may lack PTX. Build or install anywarp again."});
}

}  // namespace anywarp::loader
