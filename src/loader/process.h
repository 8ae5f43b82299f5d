// The process that the loader is in.
#pragma once

#include <link.h>

#include "loader/elf_file.h"
#include "loader/text.h"

namespace anywarp::loader {

char** programArguments();
char** startingEnvironment();

/// The file that the process was started from.
Text programFile();

/// Empty if it is not set.
std::string_view environmentVariable(std::string_view name);

/// Where the loader and our libraries are, with a slash at the end.
std::string_view libraryFolder();

const char* pathOf(const link_map& object);
/// Has no parts if the file cannot be found, or is no longer the one that was loaded.
ElfFile fileOf(const link_map& object);
/// Whether the program was started as `ld.so PROGRAM`. Known once fileOf() has seen the program.
bool startedThroughInterpreter();
bool hasInName(const link_map& object, std::string_view part);
bool isOurs(const link_map& object);

/// Writes "anywarp: MESSAGE" to standard error.
void complain(std::initializer_list<std::string_view> message);

}  // namespace anywarp::loader
