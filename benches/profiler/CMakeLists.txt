add_executable(bench_profiler costs.cpp kernels.cpp main.cpp)
target_link_libraries(bench_profiler PRIVATE benches_run benches_pools troupe::profiler)

if(TROUPE_HAS_CUDA)
  _troupe_embed_fatbin(bench_profiler "${CMAKE_CURRENT_SOURCE_DIR}/bare_crowd.cu" bench_bare_crowd)
  add_library(benches_specimens STATIC)
  set_target_properties(benches_specimens PROPERTIES LINKER_LANGUAGE CXX)
  troupe_add_cuda_program_source(benches_specimens kernels_specimens.cu)
  target_link_libraries(bench_profiler PRIVATE benches_specimens)
  target_compile_definitions(bench_profiler PRIVATE BENCH_WITH_CUDA)

  # What ncu runs. The benchmark looks for it beside itself.
  add_executable(bench_profiler_child kernels_child.cpp)
  target_link_libraries(bench_profiler_child PRIVATE benches_specimens Threads::Threads)
  add_dependencies(bench_profiler bench_profiler_child)
endif()
