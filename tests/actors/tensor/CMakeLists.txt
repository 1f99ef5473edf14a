file(GLOB cases CONFIGURE_DEPENDS *_test.cpp)
troupe_add_gtest(tensor_test ${cases})
target_include_directories(tensor_test SYSTEM PRIVATE "${TROUPE_DLPACK_INCLUDE_DIR}")
target_link_libraries(tensor_test PRIVATE troupe::tensor troupe::source)
troupe_skip_optimising(tensor_test)
troupe_hurry_kernels()
troupe_add_pool(tensor_test clients.hpp workshop::Clients)
if(TROUPE_HAS_CUDA)
  target_include_directories(tensor_test SYSTEM PRIVATE "${TROUPE_CUDA_INCLUDE_DIR}")
  target_compile_definitions(tensor_test PRIVATE TROUPE_WITH_CUDA)

  # ptxas only remarks on it (C75..) when it has to wait for each wgmma, which halves the speed of large products.
  add_test(NAME Hopper.TheOptimisedPoolKeepsItsProductsAsynchronous
           COMMAND "${TROUPE_NVCC}" -ccbin "${CMAKE_CXX_COMPILER}" -cubin -std=c++20 -O3 --expt-relaxed-constexpr
                   -arch=sm_90a -DNDEBUG -DTROUPE_DIRECT_CALLS "-I${PROJECT_SOURCE_DIR}/src"
                   "${CMAKE_CURRENT_SOURCE_DIR}/pool.cu" -o pool.cubin)
  set_tests_properties(Hopper.TheOptimisedPoolKeepsItsProductsAsynchronous
                       PROPERTIES FAIL_REGULAR_EXPRESSION "\\(C75" TIMEOUT 600)
endif()
if(TARGET troupe::detail_webgpu AND TROUPE_BUILD_PROFILER)
  add_subdirectory(webgpu)
endif()
set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES "${CMAKE_CURRENT_SOURCE_DIR}/time_limits.cmake")
if(TROUPE_BUILD_STORAGE)
  target_link_libraries(tensor_test PRIVATE troupe::storage)
  target_compile_definitions(tensor_test PRIVATE TROUPE_WITH_STORAGE)
endif()

# Sanitizers cannot follow the emulator from stack to stack.
if(TROUPE_SANITIZE)
  target_compile_definitions(tensor_test PRIVATE TROUPE_SANITIZED)
else()
  find_package(Boost 1.81 CONFIG REQUIRED COMPONENTS context)
  add_library(gpu_emulator STATIC emulator/fibers.cpp emulator/instructions.cpp emulator/pools.cpp)
  target_include_directories(gpu_emulator PRIVATE "${PROJECT_SOURCE_DIR}/tests")
  target_compile_options(gpu_emulator PRIVATE -O1)
  target_link_libraries(gpu_emulator PRIVATE troupe::detail_core Boost::context)
  target_link_libraries(tensor_test PRIVATE gpu_emulator)
endif()
