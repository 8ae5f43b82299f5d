# The build tree has the shape of an installation, so installing is copying it and cutting its ties
# to the build environment.
configure_file(cmake/install_tree.cmake.in install_tree.cmake @ONLY)
install(SCRIPT "${PROJECT_BINARY_DIR}/install_tree.cmake")

configure_file(cmake/anywarp-config.cmake lib/cmake/anywarp/anywarp-config.cmake COPYONLY)
install(FILES cmake/anywarp-config.cmake DESTINATION lib/cmake/anywarp)
install(FILES CHANGELOG.md CONTRIBUTING.md README.md DESTINATION share/anywarp)
install(DIRECTORY docs examples DESTINATION share/anywarp PATTERN CMakeLists.txt EXCLUDE)
