# Only the plugin links Apache Arrow, and the library loads the plugin on demand. Arrow's libraries and headers
# come from PyArrow's wheel: the copy that scripts/install-arrow makes, or else the one that Python has.
set(HIERGRAPH_PYARROW_DIRECTORY "" CACHE PATH "A directory with the contents of the package pyarrow")
set(arrow_directory ${HIERGRAPH_PYARROW_DIRECTORY})
if(NOT arrow_directory AND EXISTS ${PROJECT_BINARY_DIR}/pyarrow)
  set(arrow_directory ${PROJECT_BINARY_DIR}/pyarrow)
elseif(NOT arrow_directory AND Python_EXECUTABLE)
  execute_process(COMMAND ${Python_EXECUTABLE} -c
                    "from importlib.util import find_spec; print(*find_spec('pyarrow').submodule_search_locations)"
                  OUTPUT_VARIABLE arrow_directory OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
endif()
if(arrow_directory)
  file(GLOB arrow_libraries CONFIGURE_DEPENDS ${arrow_directory}/libarrow.so.* ${arrow_directory}/libparquet.so.*)
endif()
if(NOT arrow_libraries)
  message(STATUS "Building without Parquet. To add it, run scripts/install-arrow ${PROJECT_BINARY_DIR} and configure again")
  return()
endif()

add_library(hiergraph_parquet MODULE plugins/parquet.cpp)
target_include_directories(hiergraph_parquet PRIVATE include src)
target_include_directories(hiergraph_parquet SYSTEM PRIVATE ${arrow_directory}/include)
target_link_libraries(hiergraph_parquet PRIVATE ${arrow_libraries})
set_target_properties(hiergraph_parquet PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON
                      BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$ORIGIN/../pyarrow")
add_dependencies(hiergraph hiergraph_parquet)

if(SKBUILD)  # the extra `parquet` installs pyarrow beside the package
  install(TARGETS hiergraph_parquet DESTINATION hiergraph)
  return()
endif()
# The build directory and the installed one have the same layout, so the plugin needs one search path.
set_target_properties(hiergraph_parquet PROPERTIES INSTALL_RPATH "$ORIGIN/arrow")
file(CREATE_LINK ${arrow_directory} ${PROJECT_BINARY_DIR}/arrow SYMBOLIC)
set(plugin_directory ${CMAKE_INSTALL_LIBDIR}/hiergraph)
file(GLOB_RECURSE arrow_licenses ${arrow_directory}/../pyarrow-*.dist-info/*.txt)
list(FILTER arrow_licenses INCLUDE REGEX "(LICENSE|NOTICE).txt$")
install(TARGETS hiergraph_parquet DESTINATION ${plugin_directory})
install(FILES ${arrow_libraries} ${arrow_licenses} DESTINATION ${plugin_directory}/arrow)
target_link_options(hiergraph_library INTERFACE "$<INSTALL_INTERFACE:LINKER:-rpath,$<INSTALL_PREFIX>/${plugin_directory}>")
