find_package(CLI11 CONFIG REQUIRED)

add_executable(troupe_cli main.cpp probe.cpp)
set_target_properties(troupe_cli PROPERTIES OUTPUT_NAME troupe)
target_link_libraries(troupe_cli PRIVATE troupe::troupe CLI11::CLI11 nlohmann_json::nlohmann_json)
troupe_skip_optimising(troupe_cli)
if(TROUPE_INSTALL)
  install(TARGETS troupe_cli)
endif()
