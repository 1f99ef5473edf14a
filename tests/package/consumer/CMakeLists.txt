cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)

if(TROUPE_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(troupe GIT_REPOSITORY "${TROUPE_GIT_URL}" GIT_TAG "${TROUPE_GIT_TAG}")
  FetchContent_MakeAvailable(troupe)
else()
  # Which of source, storage, tensor, profiler and bridge to ask for depends on how that copy was built.
  find_package(troupe 0.1 REQUIRED COMPONENTS ${COMPONENTS})
endif()

add_executable(bank main.cpp)
target_link_libraries(bank PRIVATE troupe::troupe)
troupe_add_pool(bank bank.hpp Bank)

add_executable(images images.cpp)
target_link_libraries(images PRIVATE troupe::troupe)
target_include_directories(images PRIVATE include)
target_compile_definitions(images PRIVATE STEP=3 "MOTTO=\"two words\"" TROUPE_NO_COUNTERS)
troupe_add_pool(images counters.hpp counters::Up)
troupe_add_pool(images counters.hpp counters::Down)

add_executable(models models.cpp)
target_link_libraries(models PRIVATE troupe::storage)

add_executable(tensors tensors.cpp)
target_link_libraries(tensors PRIVATE troupe::tensor)

add_executable(profiles profiles.cpp)
target_link_libraries(profiles PRIVATE troupe::profiler)

add_executable(sources sources.cpp)
target_link_libraries(sources PRIVATE troupe::source)

if(TARGET troupe::bridge)
  add_executable(bridges bridges.cpp)
  target_link_libraries(bridges PRIVATE troupe::bridge)
endif()
