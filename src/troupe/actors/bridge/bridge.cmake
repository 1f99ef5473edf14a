# troupe::bridge, where libnats is installed. Debian's own CMake package for it names a file that it does not ship.
find_path(TROUPE_NATS_INCLUDE_DIR nats/nats.h)
find_library(TROUPE_NATS_LIBRARY nats)
if(NOT TROUPE_NATS_INCLUDE_DIR OR NOT TROUPE_NATS_LIBRARY)
  troupe_leave_out("the bridge" libnats TROUPE_REQUIRE_NATS "install libnats-dev")
  return()
endif()

file(GLOB bridge_sources CONFIGURE_DEPENDS "${CMAKE_CURRENT_LIST_DIR}/*.cpp")
troupe_library(bridge ${bridge_sources})
target_include_directories(troupe_bridge SYSTEM PRIVATE "${TROUPE_NATS_INCLUDE_DIR}")
# An installed troupe looks for libnats again, in troupe-config.cmake.
target_link_libraries(troupe_bridge PUBLIC troupe_troupe
                      PRIVATE "$<BUILD_INTERFACE:${TROUPE_NATS_LIBRARY}>" $<INSTALL_INTERFACE:troupe::detail_libnats>
                              $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
troupe_build_on_demand(troupe_bridge)
