find_package(nlohmann_json CONFIG REQUIRED)

troupe_add_gtest(cli_test probe_test.cpp)
troupe_skip_optimising(cli_test)
target_link_libraries(cli_test PRIVATE nlohmann_json::nlohmann_json)
target_compile_definitions(cli_test PRIVATE "TROUPE_COMMAND=\"$<TARGET_FILE:troupe_cli>\""
                                            "TROUPE_VERSION=\"${PROJECT_VERSION}\"")
add_dependencies(cli_test troupe_cli)

if(TROUPE_HAS_CUDA)
  add_library(fake_driver MODULE fake_driver.cpp)
  set_target_properties(fake_driver PROPERTIES OUTPUT_NAME cuda SUFFIX .so.1)
  target_include_directories(fake_driver SYSTEM PRIVATE "${TROUPE_CUDA_INCLUDE_DIR}")
  target_sources(cli_test PRIVATE driver_test.cpp)
  target_compile_definitions(cli_test PRIVATE "FAKE_DRIVER_DIR=\"$<TARGET_FILE_DIR:fake_driver>\"")
  add_dependencies(cli_test fake_driver)
endif()
