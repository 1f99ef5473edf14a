target_sources(tensor_test PRIVATE annex_test.cpp dispatching_test.cpp)
target_link_libraries(tensor_test PRIVATE troupe::detail_webgpu troupe::profiler)
