# A script that gathers the headers which NVRTC gets from troupe: all that ROOTS name or include.
#
#   ROOTS    include names, which may hold wildcards
#   FOLDERS  where they are looked for, in order
#   STEM     it writes STEM.names, with the name and size of each header on a line; STEM.gz, with their texts in that
#            order; STEM.sha256, of both; and the dependency file STEM.d
cmake_minimum_required(VERSION 3.25)

# Sets `path` to the file with that include name, or to nothing.
function(locate name)
  set(path "" PARENT_SCOPE)
  foreach(folder IN LISTS FOLDERS)
    if(EXISTS "${folder}/${name}" AND NOT IS_DIRECTORY "${folder}/${name}")
      set(path "${folder}/${name}" PARENT_SCOPE)
      return()
    endif()
  endforeach()
endfunction()

set(waiting "")
foreach(folder IN LISTS FOLDERS)
  list(TRANSFORM ROOTS PREPEND "${folder}/" OUTPUT_VARIABLE patterns)
  file(GLOB found LIST_DIRECTORIES false RELATIVE "${folder}" ${patterns})
  list(APPEND waiting ${found})
endforeach()

# The host's interfaces to CUDA are large, and only branches that NVRTC skips include them.
foreach(name cuda.h cuda_runtime.h cuda_runtime_api.h)
  set(seen_${name} ON)
endforeach()

set(names "")
set(dependencies "")
file(WRITE "${STEM}" "")
while(NOT waiting STREQUAL "")
  list(POP_FRONT waiting name)
  if(DEFINED seen_${name})
    continue()
  endif()
  set(seen_${name} ON)
  locate("${name}")
  if(NOT path)
    continue()
  endif()
  string(REPLACE " " "\\ " escaped "${path}")
  string(APPEND dependencies " ${escaped}")
  file(READ "${path}" text)

  string(REGEX MATCHALL "# *include *[<\"][A-Za-z0-9_./]+[>\"]" directives "${text}")
  foreach(directive IN LISTS directives)
    string(REGEX MATCH "([<\"])(.*).$" included "${directive}")
    set(included "${CMAKE_MATCH_2}")
    if(CMAKE_MATCH_1 STREQUAL "\"")
      # NVRTC matches names letter for letter, so one that starts from the including file is spelled out.
      cmake_path(REPLACE_FILENAME name "${included}" OUTPUT_VARIABLE beside)
      cmake_path(NORMAL_PATH beside)
      locate("${beside}")
      if(path)
        set(included "${beside}")
        string(REPLACE "${directive}" "#include <${included}>" text "${text}")
      endif()
    endif()
    if(NOT DEFINED seen_${included})
      list(APPEND waiting "${included}")
    endif()
  endforeach()

  # Under NVRTC alone, the toolkit makes int64_t a long long. Code that mixes it with size_t would not compile.
  string(REGEX REPLACE "(using u?int64_t *= *[a-z]+ long) long;" "\\1;" text "${text}")
  string(REGEX REPLACE "long long( +u?int64_t;)" "long\\1" text "${text}")
  # It also makes the fast integers narrower than glibc does, which would move the members of a shared struct.
  string(REGEX REPLACE "(using (u?)int_fast(16|32)_t *= *)u?int[0-9]+_t;" "\\1\\2int64_t;" text "${text}")

  string(LENGTH "${text}" size)
  string(APPEND names "${name} ${size}\n")
  file(APPEND "${STEM}" "${text}")
endwhile()

file(SHA256 "${STEM}" digest)
string(SHA256 digest "${names}${digest}")
file(WRITE "${STEM}.sha256" "${digest}")
file(WRITE "${STEM}.names" "${names}")
string(REPLACE " " "\\ " escaped "${STEM}.gz")
file(WRITE "${STEM}.d" "${escaped}:${dependencies}\n")
file(ARCHIVE_CREATE OUTPUT "${STEM}.gz" PATHS "${STEM}" FORMAT raw COMPRESSION GZip)
file(REMOVE "${STEM}")
