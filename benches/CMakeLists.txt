# `make bench SUITE=name` builds and runs the target bench_<name>.
if(NOT TARGET routes_network)
  message(FATAL_ERROR "The benchmarks time the examples, so TROUPE_BUILD_BENCHES needs TROUPE_BUILD_EXAMPLES")
endif()
find_package(CLI11 CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)

add_executable(bench_runtime report.cpp runtime/ask.cpp runtime/main.cpp runtime/on_device.cpp runtime/routes.cpp
                             runtime/spawn.cpp runtime/tell.cpp)
target_link_libraries(bench_runtime PRIVATE routes_network CLI11::CLI11 nlohmann_json::nlohmann_json)
foreach(pool Counters Crowd Talkers)
  troupe_add_pool(bench_runtime runtime/actors.hpp bench::${pool})
endforeach()

if(TROUPE_HAS_CUDA)
  troupe_add_cuda_program_source(bench_runtime runtime/launch.cu)
  target_compile_definitions(bench_runtime PRIVATE BENCH_WITH_CUDA)
endif()
