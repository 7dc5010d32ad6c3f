find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)

file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS *.cpp)
add_library(unit_test_objects OBJECT ${test_sources})
target_include_directories(unit_test_objects PRIVATE . ${PROJECT_SOURCE_DIR}/src)
enable_unity_build(unit_test_objects ${test_sources})
target_compile_definitions(unit_test_objects PRIVATE FIXTURES="${PROJECT_SOURCE_DIR}/tests/fixtures")
target_compile_options(unit_test_objects PRIVATE -O0)  # the tests' own code takes longer to optimise than to run
set_source_files_properties(kernels/reference/pooling.cpp kernels/reference/reference.cpp PROPERTIES COMPILE_OPTIONS -O1)
target_link_libraries(unit_test_objects PUBLIC hiergraph_library fmt::fmt GTest::gmock_main nlohmann_json::nlohmann_json
                      PkgConfig::Highway rapidcheck)
add_executable(unit_tests)
target_link_libraries(unit_tests PRIVATE unit_test_objects)
add_test(NAME unit_tests COMMAND unit_tests)
