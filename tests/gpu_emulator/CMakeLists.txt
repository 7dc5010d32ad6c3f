# The unit tests again, with this library in place of the CUDA runtime and cuBLAS.
find_package(Python REQUIRED COMPONENTS Interpreter)

add_library(kernels_ptx OBJECT ${PROJECT_SOURCE_DIR}/src/kernels/cuda/device.cu)
set_target_properties(kernels_ptx PROPERTIES CUDA_PTX_COMPILATION ON CUDA_ARCHITECTURES 75-virtual CUDA_STANDARD 20)
target_compile_options(kernels_ptx PRIVATE ${cuda_options})
target_include_directories(kernels_ptx PRIVATE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
add_custom_command(OUTPUT kernels.cpp
  COMMAND Python::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/translate.py $<TARGET_OBJECTS:kernels_ptx> kernels.cpp
  DEPENDS translate.py kernels_ptx $<TARGET_OBJECTS:kernels_ptx> VERBATIM)

add_library(gpu_emulator SHARED machine.cpp runtime.cpp kernels.cpp)
set_source_files_properties(kernels.cpp PROPERTIES COMPILE_OPTIONS "-O1;-fwrapv;-fno-strict-aliasing;-w")
target_compile_options(gpu_emulator PRIVATE -fno-semantic-interposition)
target_include_directories(gpu_emulator PRIVATE .)
target_include_directories(gpu_emulator SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
# Under this name, the back end's dlopen finds it already loaded.
set_target_properties(gpu_emulator PROPERTIES OUTPUT_NAME cublas SOVERSION ${CUDAToolkit_VERSION_MAJOR})

add_executable(emulated_tests)
target_link_libraries(emulated_tests PRIVATE gpu_emulator unit_test_objects)
# Before the real cuBLAS's folder, and before LD_LIBRARY_PATH.
target_link_options(emulated_tests PRIVATE LINKER:--disable-new-dtags,-rpath,${CMAKE_CURRENT_BINARY_DIR})
