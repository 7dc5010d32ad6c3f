add_executable(propagation_benchmark main.cpp)
target_include_directories(propagation_benchmark PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(propagation_benchmark PRIVATE hiergraph_library fmt::fmt)
