include_guard(GLOBAL)

# troupe_add_pool(<target> <header> <PoolType>)
#
# Compiles the pool that `header` declares, for the CPU and, where there is CUDA, for the GPU, and links it into
# `target`, which must link troupe::troupe. Call it once for each pool, in the directory that creates the target.
# A relative `header` starts from that directory. nvcc gets the target's include directories and definitions.
function(troupe_add_pool target header pool)
  if(NOT ARGC EQUAL 3 OR NOT TARGET "${target}")
    message(FATAL_ERROR "troupe_add_pool takes an existing target, a header and one pool type, not: ${ARGV}")
  endif()
  get_target_property(home ${target} BINARY_DIR)
  if(NOT home STREQUAL CMAKE_CURRENT_BINARY_DIR)
    message(FATAL_ERROR "troupe_add_pool: call it in the directory that creates the target ${target}")
  endif()
  cmake_path(ABSOLUTE_PATH header NORMALIZE)

  # The hash keeps a::b apart from a__b.
  string(SHA1 hash "${target} ${pool}")
  string(SUBSTRING "${hash}" 0 6 hash)
  string(MAKE_C_IDENTIFIER "troupe_${target}_${pool}_${hash}" symbol)
  set(stem "${CMAKE_CURRENT_BINARY_DIR}/troupe_generated/${symbol}")

  set(fatbin_bounds "")
  if(TROUPE_HAS_CUDA)
    configure_file("${CMAKE_CURRENT_FUNCTION_LIST_DIR}/pool.cu.in" "${stem}.cu" @ONLY)
    _troupe_embed_fatbin(${target} "${stem}.cu" ${symbol})
    set(fatbin_bounds "${symbol}_begin, ${symbol}_end")
  endif()
  configure_file("${CMAKE_CURRENT_FUNCTION_LIST_DIR}/pool.cpp.in" "${stem}.cpp" @ONLY)
  set_source_files_properties("${stem}.cpp" PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  target_sources(${target} PRIVATE "${stem}.cpp")
endfunction()
