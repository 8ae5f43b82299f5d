anywarp_test(ptx SOURCES parser_test.cpp program_test.cpp USES anywarp_ptx)
