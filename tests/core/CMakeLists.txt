find_package(rapidcheck CONFIG REQUIRED)

# One program for kernels/ and core/, so that Asio and GoogleTest are parsed once.
file(GLOB cases CONFIGURE_DEPENDS ../kernels/*_test.cpp *_test.cpp)
troupe_add_gtest(runtime_test ${cases})
target_link_libraries(runtime_test PRIVATE test_actors rapidcheck)
target_precompile_headers(runtime_test PRIVATE stage.hpp)
# The pools and the library are optimised; doing the same for the cases would only slow the build.
target_compile_options(runtime_test PRIVATE -O0)

if(TROUPE_HAS_CUDA)
  troupe_add_cuda_program_source(runtime_test application.cu)
  target_compile_definitions(runtime_test PRIVATE TROUPE_WITH_CUDA)
endif()
