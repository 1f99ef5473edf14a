find_package(rapidcheck CONFIG REQUIRED)

# One program for kernels/ and core/, so that Asio and GoogleTest are parsed once.
file(GLOB cases CONFIGURE_DEPENDS ../kernels/*_test.cpp *_test.cpp)
troupe_add_gtest(runtime_test ${cases})
target_link_libraries(runtime_test PRIVATE test_actors application rapidcheck)
troupe_skip_optimising(runtime_test)
if(NOT CMAKE_UNITY_BUILD)
  target_precompile_headers(runtime_test PRIVATE stage.hpp)
endif()
target_compile_definitions(runtime_test PRIVATE TROUPE_TEST_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data")
