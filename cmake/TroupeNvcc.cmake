# Finds nvcc and has it compile a source into a fatbin that is linked into a target. It is installed with troupe, and
# runs again in each project that uses troupe. CMake's CUDA language is not needed.
include_guard(GLOBAL)

set(TROUPE_CUDA AUTO CACHE STRING "Compile for CUDA: ON, OFF, or AUTO to do so where a working nvcc is found")
set_property(CACHE TROUPE_CUDA PROPERTY STRINGS AUTO ON OFF)
set(TROUPE_CUDA_ARCHITECTURES "80;90a;100" CACHE STRING
    "Architectures to compile for, oldest first. The last one that has no letter also gets PTX, for newer cards")
set(TROUPE_NVCC_FLAGS "" CACHE STRING "Further arguments for nvcc, as a list")

function(_troupe_nvcc_command result)
  set(host_compiler "${CMAKE_CXX_COMPILER}")
  if(CMAKE_CUDA_HOST_COMPILER)
    set(host_compiler "${CMAKE_CUDA_HOST_COMPILER}")
  endif()
  # Without the --Werror, a handler that lacks TROUPE_FN compiles to nothing and the CPU's tests still pass.
  set(command "${TROUPE_NVCC}" -ccbin "${host_compiler}" -fatbin -std=c++20 -O3 --Werror cross-execution-space-call
              --expt-relaxed-constexpr -Xfatbin -compress-all)
  set(architectures ${TROUPE_CUDA_ARCHITECTURES})
  list(TRANSFORM architectures REPLACE "^sm_" "")
  set(ptx "")
  foreach(architecture IN LISTS architectures)
    list(APPEND command "-gencode=arch=compute_${architecture},code=sm_${architecture}")
    if(architecture MATCHES "^[0-9]+$")
      set(ptx "-gencode=arch=compute_${architecture},code=compute_${architecture}")
    endif()
  endforeach()
  set(${result} ${command} ${ptx} PARENT_SCOPE)
endfunction()

# Sets `problem` to the reason why TROUPE_NVCC cannot be used, or to nothing.
function(_troupe_try_nvcc problem)
  set(${problem} "" PARENT_SCOPE)
  if(NOT EXISTS "${TROUPE_NVCC}")
    set(${problem} "nvcc was not found; set TROUPE_NVCC to its path" PARENT_SCOPE)
    return()
  endif()
  execute_process(COMMAND "${TROUPE_NVCC}" --version OUTPUT_VARIABLE banner ERROR_QUIET)
  if(NOT banner MATCHES "release ([0-9]+\\.[0-9]+)" OR CMAKE_MATCH_1 VERSION_LESS 12.8)
    set(${problem} "${TROUPE_NVCC} is not nvcc 12.8 or newer" PARENT_SCOPE)
    return()
  endif()

  _troupe_nvcc_command(command)
  string(SHA1 setup "${command};${banner}")
  if(setup STREQUAL "${_TROUPE_NVCC_PROVEN}")
    return()
  endif()
  set(trial "${CMAKE_BINARY_DIR}/CMakeFiles/troupe_nvcc_trial")
  file(WRITE "${trial}.cu" "#include <cuda.h>\n#include <cuda/std/cstdint>\n__global__ void trial() {}\n")
  execute_process(COMMAND ${command} -MD -MF "${trial}.d" "${trial}.cu" -o "${trial}.fatbin"
                  RESULT_VARIABLE failed OUTPUT_VARIABLE output ERROR_VARIABLE output)
  if(failed)
    set(${problem} "${TROUPE_NVCC} cannot compile an empty kernel:\n${output}" PARENT_SCOPE)
    return()
  endif()
  # nvcc may be a wrapper script far from its toolkit, so ask it which cuda.h it read.
  file(READ "${trial}.d" headers)
  string(REGEX MATCH "(/([^ \n]|\\\\ )*)/cuda\\.h[ \n]" headers "${headers}")
  string(REPLACE "\\ " " " include_dir "${CMAKE_MATCH_1}")
  file(REAL_PATH "${include_dir}" include_dir)
  set(TROUPE_CUDA_INCLUDE_DIR "${include_dir}" CACHE INTERNAL "")
  set(_TROUPE_NVCC_PROVEN "${setup}" CACHE INTERNAL "")
endfunction()

# Sets TROUPE_HAS_CUDA, in every directory, to whether device code is compiled.
function(_troupe_find_nvcc)
  set(TROUPE_HAS_CUDA OFF CACHE INTERNAL "")
  if(NOT TROUPE_CUDA)
    return()
  endif()
  find_program(TROUPE_NVCC NAMES ${CMAKE_CUDA_COMPILER} $ENV{CUDACXX} nvcc
               HINTS ${CUDAToolkit_ROOT} ENV CUDAToolkit_ROOT ENV CUDA_PATH ENV CUDA_HOME
               PATHS /usr/local/cuda PATH_SUFFIXES bin DOC "The CUDA compiler")
  _troupe_try_nvcc(problem)
  string(TOUPPER "${TROUPE_CUDA}" wanted)
  if(NOT problem)
    set(TROUPE_HAS_CUDA ON CACHE INTERNAL "")
    message(STATUS "troupe: compiling for CUDA (${TROUPE_CUDA_ARCHITECTURES}) with ${TROUPE_NVCC}")
  elseif(wanted STREQUAL "AUTO")
    message(STATUS "troupe: compiling for the CPU only, because ${problem}. Only nvcc can tell whether handlers suit a GPU.")
  else()
    message(FATAL_ERROR "TROUPE_CUDA is ${TROUPE_CUDA}, but ${problem}")
  endif()
endfunction()

# Compiles `source` with the include directories and definitions of `target`, and links the fatbin into that target
# between the C symbols <symbol>_begin and <symbol>_end.
function(_troupe_embed_fatbin target source symbol)
  set(stem "${CMAKE_CURRENT_BINARY_DIR}/troupe_generated/${symbol}")
  set(fatbin "${stem}.fatbin")
  set(includes "$<REMOVE_DUPLICATES:$<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>>")
  set(includes "$<FILTER:${includes},EXCLUDE,^(/usr/include)?$>")
  set(definitions "$<FILTER:$<TARGET_PROPERTY:${target},COMPILE_DEFINITIONS>,EXCLUDE,^$>")
  # The build type's own definitions, such as NDEBUG, must hold on both sides of a shared struct.
  string(TOUPPER "${CMAKE_BUILD_TYPE}" build_type)
  separate_arguments(flag_definitions UNIX_COMMAND "${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_${build_type}}")
  list(FILTER flag_definitions INCLUDE REGEX "^-D.")

  _troupe_nvcc_command(command)
  # -MT is relative because nvcc does not escape spaces in the rule's target, which would lose every dependency.
  add_custom_command(
    OUTPUT "${fatbin}"
    COMMAND ${command} ${TROUPE_NVCC_FLAGS} ${flag_definitions}
            "$<$<BOOL:${includes}>:-I$<JOIN:${includes},;-I>>"
            "$<$<BOOL:${definitions}>:-D$<JOIN:${definitions},;-D>>"
            -MD -MF "${stem}.d" -MT "troupe_generated/${symbol}.fatbin" "${source}" -o "${fatbin}"
    DEPENDS "${source}"
    DEPFILE "${stem}.d"
    COMMENT "Building CUDA fatbin ${symbol}"
    COMMAND_EXPAND_LISTS VERBATIM)

  configure_file("${CMAKE_CURRENT_FUNCTION_LIST_DIR}/fatbin.cpp.in" "${stem}_fatbin.cpp" @ONLY)
  # Link-time optimisation cannot see symbols that assembly defines.
  set_source_files_properties("${stem}_fatbin.cpp" PROPERTIES OBJECT_DEPENDS "${fatbin}" COMPILE_OPTIONS -fno-lto
                              SKIP_UNITY_BUILD_INCLUSION ON SKIP_PRECOMPILE_HEADERS ON)
  target_sources(${target} PRIVATE "${stem}_fatbin.cpp")
endfunction()
