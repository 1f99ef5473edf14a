# Adds ordinary CUDA code, with the CUDA runtime, to one of troupe's own programs. Benchmarks and tests use it to play
# the application that calls CUDA itself. The static runtime lets the program start where there is no driver.
function(troupe_add_cuda_program_source target source)
  cmake_path(ABSOLUTE_PATH source NORMALIZE)
  cmake_path(GET source STEM name)
  set(object "${target}_${name}.o")
  _troupe_nvcc_command(command)
  list(REMOVE_ITEM command -fatbin)
  add_custom_command(
    OUTPUT "${object}"
    COMMAND ${command} ${TROUPE_NVCC_FLAGS} -Xcompiler -fPIC "-I${PROJECT_SOURCE_DIR}/src" -MD -MF "${object}.d"
            -c "${source}" -o "${object}"
    DEPENDS "${source}"
    DEPFILE "${CMAKE_CURRENT_BINARY_DIR}/${object}.d"
    COMMENT "Building CUDA object ${object}"
    VERBATIM)
  find_library(TROUPE_CUDART_STATIC cudart_static REQUIRED
               HINTS "${TROUPE_CUDA_INCLUDE_DIR}/../lib" "${TROUPE_CUDA_INCLUDE_DIR}/../lib64")
  target_sources(${target} PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/${object}")
  target_link_libraries(${target} PRIVATE "${TROUPE_CUDART_STATIC}" ${CMAKE_DL_LIBS} rt)
endfunction()
