# troupe beside CAF and Erlang. Each peer is a program of its own, built if its runtime is installed.
add_library(benches_field STATIC answers.cpp contest.cpp field.cpp on_peer.cpp on_troupe.cpp)
target_link_libraries(benches_field PUBLIC benches_run PRIVATE benches_pools)
troupe_add_pool(benches_field actors/savina.hpp bench::field::Savina)

# The interface changed in 0.18, which has no caf/atom.hpp.
find_path(FIELD_CAF_INCLUDE_DIR caf/atom.hpp)
find_library(FIELD_CAF_LIBRARY caf_core)
if(FIELD_CAF_INCLUDE_DIR AND FIELD_CAF_LIBRARY)
  add_executable(field_caf caf/main.cpp)
  target_include_directories(field_caf PRIVATE "${PROJECT_SOURCE_DIR}/src")
  target_include_directories(field_caf SYSTEM PRIVATE "${FIELD_CAF_INCLUDE_DIR}")
  target_link_libraries(field_caf PRIVATE "${FIELD_CAF_LIBRARY}" Threads::Threads)
  # CAF allocates every message, and often frees it on another thread. A sanitizer brings its own allocator.
  find_library(FIELD_MIMALLOC mimalloc)
  set(allocator "the system's malloc")
  if(FIELD_MIMALLOC AND NOT TROUPE_SANITIZE)
    target_link_libraries(field_caf PRIVATE "${FIELD_MIMALLOC}")
    set(allocator mimalloc)
  endif()
  target_compile_definitions(field_caf PRIVATE "FIELD_ALLOCATOR=\"${allocator}\"")
  add_dependencies(benches_field field_caf)
endif()

find_program(FIELD_ERLC erlc)
if(FIELD_ERLC)
  set(folder "${PROJECT_BINARY_DIR}/bin")
  add_custom_command(
    OUTPUT "${folder}/field_erlang.beam"
    COMMAND "${FIELD_ERLC}" -Werror -o "${folder}" "${CMAKE_CURRENT_SOURCE_DIR}/erlang/field_erlang.erl"
    DEPENDS erlang/field_erlang.erl
    VERBATIM)
  add_custom_target(field_erlang DEPENDS "${folder}/field_erlang.beam")
  add_dependencies(benches_field field_erlang)
endif()

if(TROUPE_BUILD_TESTS)
  add_executable(field_check check.cpp)
  target_link_libraries(field_check PRIVATE benches_field)
  add_test(NAME Field.EveryContenderGivesTheRightAnswers COMMAND field_check)
  set_tests_properties(Field.EveryContenderGivesTheRightAnswers PROPERTIES TIMEOUT 120 RUN_SERIAL ON)
endif()
