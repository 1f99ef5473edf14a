# Gives one of troupe's own programs the text of a file, so that the program needs no path of the source tree:
# "<name>.hpp" defines the std::string_view <constant>.
function(troupe_embed_text target file name constant)
  cmake_path(ABSOLUTE_PATH file NORMALIZE)
  file(READ "${file}" text)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${file}")
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/troupe_generated")
  file(CONFIGURE OUTPUT "${folder}/${name}.hpp" @ONLY CONTENT [[
#pragma once
#include <string_view>
inline constexpr std::string_view @constant@ = R"text(@text@)text";
]])
  target_include_directories(${target} PRIVATE "${folder}")
endfunction()
