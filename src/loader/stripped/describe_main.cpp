// Prints one release's part of the table, for tools/runtimes/table.py.
#include <cstdio>

#include "loader/stripped/describe.h"

int main(int count, char** arguments) {
  static anywarp::loader::FactsText facts;
  if (count != 3 || !anywarp::loader::describeArchive(arguments[2], arguments[1], facts)) {
    std::fputs("usage: describe-runtime RELEASE libcudart_static.a\n", stderr);
    return 1;
  }
  return std::fputs(facts.terminated(), stdout) < 0 ? 1 : 0;
}
