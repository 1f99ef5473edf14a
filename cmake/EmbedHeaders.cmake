# Links into `target` the headers that actors may include at run time: troupe's own, and part of the CUDA toolkit's.
# Further arguments are more of troupe's.
function(troupe_embed_headers target)
  file(GLOB own CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/src/troupe/kernels/*.hpp")
  set(roots troupe/actor.hpp troupe/kernels/*.hpp ${ARGN} cuda/* cuda/std/* cooperative_groups.h
            cooperative_groups/*.h cub/block/*.cuh cub/warp/*.cuh cuda_bf16.h cuda_fp16.h mma.h)
  set(folders "${PROJECT_SOURCE_DIR}/include" "${PROJECT_SOURCE_DIR}/src" "${TROUPE_CUDA_INCLUDE_DIR}/cccl"
              "${TROUPE_CUDA_INCLUDE_DIR}")
  set(script "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/PackHeaders.cmake")
  set(stem "${CMAKE_CURRENT_BINARY_DIR}/troupe_generated/headers")
  add_custom_command(
    OUTPUT "${stem}.gz"
    BYPRODUCTS "${stem}.names" "${stem}.sha256"
    COMMAND "${CMAKE_COMMAND}" "-DROOTS=${roots}" "-DFOLDERS=${folders}" "-DSTEM=${stem}" -P "${script}"
    DEPENDS "${script}" ${own}
    DEPFILE "${stem}.d"
    COMMENT "Packing the headers for NVRTC"
    VERBATIM)

  configure_file("${CMAKE_CURRENT_FUNCTION_LIST_DIR}/headers.cpp.in" "${stem}.cpp" @ONLY)
  # Link-time optimisation cannot see symbols that assembly defines.
  set_source_files_properties("${stem}.cpp" PROPERTIES OBJECT_DEPENDS "${stem}.gz" COMPILE_OPTIONS -fno-lto
                              SKIP_UNITY_BUILD_INCLUSION ON SKIP_PRECOMPILE_HEADERS ON)
  target_sources(${target} PRIVATE "${stem}.cpp")
endfunction()
