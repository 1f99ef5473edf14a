# What find_package(troupe) needs, and the CPack archive of it.
include(CMakePackageConfigHelpers)

set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/troupe")

install(EXPORT troupe-targets NAMESPACE troupe:: DESTINATION "${package_dir}")
install(DIRECTORY include/troupe src/troupe TYPE INCLUDE FILES_MATCHING PATTERN "*.hpp"
        REGEX "/(backends|storage|tensor|profiler)/(cpu|cuda|webgpu)$" EXCLUDE)

configure_package_config_file(cmake/troupe-config.cmake.in troupe-config.cmake INSTALL_DESTINATION "${package_dir}")
write_basic_package_version_file(troupe-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES "${PROJECT_BINARY_DIR}/troupe-config.cmake" "${PROJECT_BINARY_DIR}/troupe-config-version.cmake"
              cmake/TroupeAddPool.cmake cmake/TroupeNvcc.cmake cmake/fatbin.cpp.in cmake/pool.cpp.in cmake/pool.cu.in
        DESTINATION "${package_dir}")

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_FILE_NAME "troupe-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR}")
  include(CPack)
endif()
