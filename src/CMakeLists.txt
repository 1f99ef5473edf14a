# One static library for each layer and back end. Applications link troupe::troupe, which brings the rest.

function(troupe_library name)
  add_library(troupe_${name} STATIC ${ARGN})
  set(exported ${name})
  if(NOT name MATCHES "^(troupe|source|storage|tensor|profiler|bridge)$")
    set(exported detail_${name})
  endif()
  add_library(troupe::${exported} ALIAS troupe_${name})
  set_target_properties(troupe_${name} PROPERTIES EXPORT_NAME ${exported} POSITION_INDEPENDENT_CODE ON)
  # Position-independent code would otherwise lose inlining between the functions of one file.
  target_compile_options(troupe_${name} PRIVATE -fno-semantic-interposition)
  if(TROUPE_INSTALL)
    install(TARGETS troupe_${name} EXPORT troupe-targets)
  endif()
endfunction()

# A project that fetches troupe builds these only if it links them.
function(troupe_build_on_demand)
  if(NOT PROJECT_IS_TOP_LEVEL AND NOT TROUPE_INSTALL)
    set_target_properties(${ARGV} PROPERTIES EXCLUDE_FROM_ALL ON)
  endif()
endfunction()

# Says that an optional component is left out for lack of something, or fails if the environment has `variable` at 1.
function(troupe_leave_out component lacking variable remedy)
  if("$ENV{${variable}}" STREQUAL "1")
    message(FATAL_ERROR "${variable} is set, but ${lacking} is not found; ${remedy}")
  endif()
  message(STATUS "troupe: ${lacking} is not found, so ${component} is left out")
endfunction()

file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS troupe/core/*.cpp)
troupe_library(core ${core_sources})
target_compile_features(troupe_core PUBLIC cxx_std_20)
target_include_directories(troupe_core PUBLIC
  "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/src>"
  "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>"
  "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
target_link_libraries(troupe_core PUBLIC Boost::headers spdlog::spdlog Threads::Threads
                      PRIVATE ZLIB::ZLIB $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
set_source_files_properties(troupe/core/version.cpp PROPERTIES
                            COMPILE_DEFINITIONS "TROUPE_VERSION=\"${PROJECT_VERSION}\"")

troupe_library(cpu troupe/backends/cpu/backend.cpp troupe/backends/cpu/engine.cpp troupe/backends/cpu/provider.cpp)
target_link_libraries(troupe_cpu PUBLIC troupe_core)

troupe_library(troupe troupe/backends/devices.cpp troupe/backends/probe.cpp)
set_target_properties(troupe_troupe PROPERTIES OUTPUT_NAME troupe)
target_link_libraries(troupe_troupe PUBLIC troupe_core PRIVATE troupe_cpu)

if(TROUPE_HAS_CUDA)
  troupe_library(cuda troupe/backends/cuda/backend.cpp troupe/backends/cuda/driver.cpp troupe/backends/cuda/engine.cpp
                      troupe/backends/cuda/handles.cpp troupe/backends/cuda/nvtx.cpp troupe/backends/cuda/provider.cpp)
  target_include_directories(troupe_cuda SYSTEM PRIVATE "${TROUPE_CUDA_INCLUDE_DIR}")
  target_link_libraries(troupe_cuda PUBLIC troupe_core PRIVATE ${CMAKE_DL_LIBS})
  _troupe_embed_fatbin(troupe_cuda "${CMAKE_CURRENT_SOURCE_DIR}/troupe/backends/cuda/chores.cu" troupe_chores)
  target_link_libraries(troupe_troupe PRIVATE troupe_cuda)
  target_compile_definitions(troupe_troupe PRIVATE TROUPE_WITH_CUDA)
endif()

if(TROUPE_BUILD_WEBGPU)
  include(troupe/backends/webgpu/webgpu.cmake)
endif()

# Compiling at run time is a library apart, so that other programs neither build it nor load libcrypto.
file(GLOB source_sources CONFIGURE_DEPENDS troupe/backends/source/*.cpp)
troupe_library(source troupe/backends/compile.cpp ${source_sources})
target_link_libraries(troupe_source PUBLIC troupe_troupe PRIVATE OpenSSL::Crypto)
troupe_build_on_demand(troupe_source)
if(TROUPE_HAS_CUDA)
  target_sources(troupe_source PRIVATE troupe/backends/cuda/compiler.cpp troupe/backends/cuda/cubin.cpp
                                       troupe/backends/cuda/nvrtc.cpp troupe/backends/cuda/standard_headers.cpp
                                       troupe/backends/cuda/supplied_headers.cpp)
  target_include_directories(troupe_source SYSTEM PRIVATE "${TROUPE_CUDA_INCLUDE_DIR}")
  target_link_libraries(troupe_source PRIVATE ZLIB::ZLIB ${CMAKE_DL_LIBS})
  target_compile_definitions(troupe_source PRIVATE TROUPE_WITH_CUDA)
  # The sources that `kernel_source` writes include these.
  set(tiled_kernel_headers "")
  if(TROUPE_BUILD_TENSOR)
    set(tiled_kernel_headers troupe/actors/tensor/cuda/native.hpp troupe/actors/tensor/pool/lone_step.hpp)
  endif()
  troupe_embed_headers(troupe_source ${tiled_kernel_headers})
endif()

troupe_hurry_kernels(EVERY_ARCHITECTURE)

if(TROUPE_BUILD_PROFILER)
  file(GLOB profiler_sources CONFIGURE_DEPENDS troupe/actors/profiler/*.cpp troupe/actors/profiler/report/*.cpp
                                               troupe/actors/profiler/host/*.cpp troupe/actors/profiler/work/*.cpp)
  troupe_library(profiler ${profiler_sources})
  target_link_libraries(troupe_profiler PUBLIC troupe_troupe PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
  troupe_build_on_demand(troupe_profiler)
  include(troupe/actors/profiler/report/page.cmake)
  include(troupe/actors/profiler/cuda/cupti.cmake)
  troupe_add_pool(troupe_profiler troupe/actors/profiler/pool/pool.hpp troupe::detail::profiler::ProfilerPool)
endif()

if(TROUPE_BUILD_STORAGE)
  file(GLOB format_sources CONFIGURE_DEPENDS troupe/actors/storage/format/*.cpp)
  troupe_library(model_format ${format_sources})
  target_link_libraries(troupe_model_format PUBLIC troupe_core PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)

  file(GLOB storage_sources CONFIGURE_DEPENDS troupe/actors/storage/*.cpp)
  troupe_library(storage ${storage_sources})
  target_link_libraries(troupe_storage PUBLIC troupe_troupe troupe_model_format)
  troupe_add_pool(troupe_storage troupe/actors/storage/pool/pool.hpp troupe::detail::storage::StoragePool)
  troupe_build_on_demand(troupe_model_format troupe_storage)
  if(TROUPE_HAS_CUDA)
    file(GLOB storage_cuda_sources CONFIGURE_DEPENDS troupe/actors/storage/cuda/*.cpp)
    target_sources(troupe_storage PRIVATE ${storage_cuda_sources})
    target_include_directories(troupe_storage SYSTEM PRIVATE "${TROUPE_CUDA_INCLUDE_DIR}")
    target_link_libraries(troupe_storage PRIVATE troupe_cuda ${CMAKE_DL_LIBS} $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
    target_compile_definitions(troupe_storage PRIVATE TROUPE_WITH_CUDA)
  endif()
endif()

if(TROUPE_BUILD_TENSOR)
  find_package(Eigen3 3.4 CONFIG REQUIRED)
  find_path(TROUPE_DLPACK_INCLUDE_DIR dlpack/dlpack.h REQUIRED)
  file(GLOB tensor_sources CONFIGURE_DEPENDS troupe/actors/tensor/graph/*.cpp troupe/actors/tensor/plan/*.cpp
                                             troupe/actors/tensor/host/*.cpp troupe/actors/tensor/cpu/*.cpp)
  troupe_library(tensor ${tensor_sources} troupe/actors/tensor/cuda/kernel_text.cpp)
  include(troupe/actors/tensor/webgpu/webgpu.cmake)
  set_source_files_properties(troupe/actors/tensor/cpu/product.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  target_include_directories(troupe_tensor SYSTEM PRIVATE "${TROUPE_DLPACK_INCLUDE_DIR}")
  target_link_libraries(troupe_tensor PUBLIC troupe_troupe PRIVATE $<BUILD_INTERFACE:Eigen3::Eigen>)
  target_compile_definitions(troupe_tensor PRIVATE TROUPE_DIRECT_CALLS EIGEN_DONT_PARALLELIZE EIGEN_MPL2_ONLY)
  block()
    # So that the PTX for newer cards is the oldest architecture's, whose tile fits the least shared memory.
    list(REVERSE TROUPE_CUDA_ARCHITECTURES)
    troupe_add_pool(troupe_tensor troupe/actors/tensor/pool/pool.hpp troupe::detail::tensor::TensorPool)
  endblock()
  troupe_build_on_demand(troupe_tensor)
  if(TROUPE_HAS_CUDA)
    target_sources(troupe_tensor PRIVATE troupe/actors/tensor/cuda/streams.cpp)
    target_include_directories(troupe_tensor SYSTEM PRIVATE "${TROUPE_CUDA_INCLUDE_DIR}")
    target_link_libraries(troupe_tensor PRIVATE troupe_cuda)
    target_compile_definitions(troupe_tensor PRIVATE TROUPE_WITH_CUDA)
  endif()
endif()

if(TROUPE_BUILD_BRIDGE)
  include(troupe/actors/bridge/bridge.cmake)
endif()
