add_library(edge_list STATIC routes/edge_list.cpp)
target_include_directories(edge_list PUBLIC routes)
target_link_libraries(edge_list PRIVATE ZLIB::ZLIB)

find_package(CLI11 CONFIG REQUIRED)
add_executable(bank bank/main.cpp)
target_link_libraries(bank PRIVATE example_profiling CLI11::CLI11)
troupe_add_pool(bank bank/bank.hpp Bank)
# The package's tests build and run the README's program. This puts it before the linter.
add_library(readme_program OBJECT EXCLUDE_FROM_ALL bank/readme.cpp)
target_link_libraries(readme_program PRIVATE troupe::troupe)

# The benchmarks time the same actors and the same references.
troupe_hurry_kernels(EVERY_ARCHITECTURE)
add_library(wave_actors STATIC wave/reference.cpp)
target_include_directories(wave_actors PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(wave_actors PUBLIC troupe::troupe)
troupe_add_pool(wave_actors wave/actors.hpp wave::Waves)

add_library(routes_network STATIC routes/graph.cpp)
target_link_libraries(routes_network PUBLIC troupe::troupe edge_list)
troupe_add_pool(routes_network routes/vertex.hpp routes::Vertices)

if(TROUPE_BUILD_PROFILER)
  add_library(example_profiling STATIC profiling/profiling.cpp)
  target_link_libraries(example_profiling PUBLIC troupe::profiler)
else()
  add_library(example_profiling STATIC profiling/without_profiler.cpp)
  target_link_libraries(example_profiling PUBLIC troupe::troupe)
endif()
target_include_directories(example_profiling PUBLIC profiling)
troupe_skip_optimising(example_profiling)

add_executable(routes routes/main.cpp)
target_link_libraries(routes PRIVATE routes_network example_profiling CLI11::CLI11)
if(TROUPE_SANITIZE)
  troupe_skip_optimising(routes)
endif()

find_package(PNG REQUIRED)
add_executable(wave wave/main.cpp wave/picture.cpp)
target_link_libraries(wave PRIVATE wave_actors example_profiling CLI11::CLI11 PNG::PNG)
troupe_skip_optimising(wave)

if(TROUPE_BUILD_STORAGE AND TROUPE_BUILD_TENSOR)
  # The benchmarks time the same model.
  add_library(embed_model STATIC embed/bert.cpp embed/config.cpp embed/model.cpp embed/weights.cpp)
  target_include_directories(embed_model PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}")
  target_link_libraries(embed_model PUBLIC troupe::storage troupe::tensor PRIVATE nlohmann_json::nlohmann_json)

  add_executable(embed embed/main.cpp embed/sentences.cpp)
  target_link_libraries(embed PRIVATE embed_model example_profiling CLI11::CLI11 ZLIB::ZLIB)
  troupe_skip_optimising(embed)
endif()

if(TROUPE_BUILD_STORAGE AND TROUPE_BUILD_TENSOR AND TROUPE_BUILD_PROFILER AND NOT APPLE)
  add_subdirectory(monitor)
endif()
