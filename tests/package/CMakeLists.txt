option(TROUPE_TEST_PACKAGE "Test the CPack archive, and FetchContent of the last commit; this takes minutes" OFF)
if(NOT TROUPE_TEST_PACKAGE)
  return()
endif()

set(nvcc "")
if(TROUPE_HAS_CUDA)
  set(nvcc "${TROUPE_NVCC}")
endif()
list(GET TROUPE_CUDA_ARCHITECTURES 0 architecture)

foreach(way archive fetch_content)
  add_test(NAME Package.${way} COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/consume" ${way} "${PROJECT_SOURCE_DIR}"
                                       "${PROJECT_BINARY_DIR}" "${nvcc}" ${architecture})
  set_tests_properties(Package.${way} PROPERTIES TIMEOUT 900 ENVIRONMENT "CXX=${CMAKE_CXX_COMPILER}")
endforeach()
# CPack may run the build tool.
set_tests_properties(Package.archive PROPERTIES RESOURCE_LOCK build_tree)
