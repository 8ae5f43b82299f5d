anywarp_layer(inspect
  SOURCES binary.cpp device_code.cpp inspection.cpp kernel_survey.cpp linkage.cpp program_files.cpp
          replacements.cpp static_runtime.cpp unseen.cpp
  USES anywarp_elf anywarp_runtime)
