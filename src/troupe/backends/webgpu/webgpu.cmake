# troupe::detail_webgpu, where the headers of wgpu-native are installed. The library itself is loaded at run time.
find_path(TROUPE_WGPU_INCLUDE_DIR wgpu.h HINTS ENV WGPU_ROOT PATH_SUFFIXES include include/webgpu webgpu)
if(NOT TROUPE_WGPU_INCLUDE_DIR)
  troupe_leave_out("the WebGPU back end" "wgpu-native's wgpu.h" TROUPE_REQUIRE_WEBGPU "set WGPU_ROOT")
  return()
endif()

file(GLOB webgpu_sources CONFIGURE_DEPENDS "${CMAKE_CURRENT_LIST_DIR}/*.cpp")
troupe_library(webgpu ${webgpu_sources})
target_include_directories(troupe_webgpu SYSTEM PUBLIC "$<BUILD_INTERFACE:${TROUPE_WGPU_INCLUDE_DIR}>")
target_link_libraries(troupe_webgpu PUBLIC troupe_core PRIVATE troupe_cpu ${CMAKE_DL_LIBS})
target_compile_definitions(troupe_webgpu PRIVATE "TROUPE_WEBGPU_LIBRARY=\"libwgpu_native${CMAKE_SHARED_LIBRARY_SUFFIX}\"")
target_link_libraries(troupe_troupe PRIVATE troupe_webgpu)
target_compile_definitions(troupe_troupe PRIVATE TROUPE_WITH_WEBGPU)
