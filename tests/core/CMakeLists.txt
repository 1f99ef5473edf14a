find_package(rapidcheck CONFIG REQUIRED)

# One program for kernels/ and core/, so that Asio and GoogleTest are parsed once.
troupe_add_gtest(runtime_test
  ../kernels/buffers_test.cpp ../kernels/model_test.cpp ../kernels/overload_test.cpp ../kernels/sizes_test.cpp
  ../kernels/spawning_test.cpp asking_test.cpp host_actors_test.cpp pools_test.cpp requests_test.cpp runtime_test.cpp
  sharing_test.cpp telling_test.cpp)
target_link_libraries(runtime_test PRIVATE test_actors rapidcheck)
target_precompile_headers(runtime_test PRIVATE stage.hpp)
# The pools and the library are optimised; doing the same for the cases would only slow the build.
target_compile_options(runtime_test PRIVATE -O0)

if(TROUPE_HAS_CUDA)
  troupe_add_cuda_program_source(runtime_test application.cu)
  target_compile_definitions(runtime_test PRIVATE TROUPE_WITH_CUDA)
endif()
