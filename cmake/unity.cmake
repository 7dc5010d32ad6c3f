# Most of a file's compile time goes to standard headers and their templates, so the files of one directory are
# compiled together. Their file-local names must therefore differ. A file with compile options of its own, such as
# a kernel, is compiled alone.
function(enable_unity_build target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${HIERGRAPH_UNITY} UNITY_BUILD_MODE GROUP)
  foreach(source IN LISTS ARGN)
    cmake_path(GET source PARENT_PATH directory)
    cmake_path(RELATIVE_PATH directory BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
    string(REPLACE "/" "_" group ${directory})
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()
