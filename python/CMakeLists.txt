find_package(Python 3.10 COMPONENTS Interpreter Development.Module)
if(NOT Python_FOUND)
  message(FATAL_ERROR "Python's headers are missing. On Debian or Ubuntu: sudo apt-get install python3-dev")
endif()
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_STRIP_TRAILING_WHITESPACE
                OUTPUT_VARIABLE nanobind_ROOT)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(_core NB_SUPPRESS_WARNINGS bindings/arrow_input.cpp bindings/conversions.cpp bindings/jobs.cpp
                    bindings/module.cpp)
target_link_libraries(_core PRIVATE hiergraph_library Threads::Threads)
if(TARGET hiergraph_parquet)
  add_dependencies(_core hiergraph_parquet)
endif()

if(SKBUILD)
  install(TARGETS _core DESTINATION hiergraph)
  install(TARGETS hiergraph DESTINATION ${SKBUILD_SCRIPTS_DIR})
else()  # so that the package imports from the source folder
  set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/hiergraph
                        BUILD_RPATH ${PROJECT_BINARY_DIR})  # where the Parquet plugin is
endif()
