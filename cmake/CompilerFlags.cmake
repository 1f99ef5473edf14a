# Flags for troupe's own targets. They are set on the directory, so none reaches a consumer.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

add_compile_options(-Wall -Wextra -Wpedantic -Wshadow)
if(TROUPE_WERROR)
  add_compile_options(-Werror)
  list(APPEND TROUPE_NVCC_FLAGS --Werror all-warnings)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # g++ 12 reports overlaps inside std::string's own operator+ (GCC bug 105329).
  add_compile_options(-Wno-restrict)
endif()

if(TROUPE_SANITIZE)
  add_compile_options(-fsanitize=${TROUPE_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer -g1)
  add_link_options(-fsanitize=${TROUPE_SANITIZE})
  if(TROUPE_SANITIZE MATCHES "thread" AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    # Asio has fences, and g++ warns at each one that its ThreadSanitizer ignores them.
    add_compile_options(-Wno-tsan)
  endif()
endif()
