anywarp_test(support SOURCES bytes_test.cpp settings_test.cpp USES anywarp_support)
