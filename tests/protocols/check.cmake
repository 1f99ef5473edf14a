# Searches all the states of a Promela model with spin.
#
# usage: cmake -DMODEL=FILE -DWORK=DIR [-DDEFINES=NAME[=VALUE];...] [-DEXPECT=VIOLATION] -P check.cmake
#
# It succeeds if the search is complete and finds nothing; with EXPECT, only if it finds that violation.
cmake_minimum_required(VERSION 3.25)

find_program(spin spin)
find_program(gcc gcc)  # spin itself runs it, as its preprocessor.
foreach(program spin gcc)
  if(NOT ${program})
    message(FATAL_ERROR "Cannot check models: ${program} is not installed.")
  endif()
endforeach()

function(run)
  execute_process(COMMAND ${ARGN} WORKING_DIRECTORY "${WORK}"
                  RESULT_VARIABLE status OUTPUT_VARIABLE output ERROR_VARIABLE output)
  if(NOT status EQUAL 0)
    list(JOIN ARGN " " command)
    message(FATAL_ERROR "${command} failed (${status}):\n${output}")
  endif()
  set(output "${output}" PARENT_SCOPE)
endfunction()

# spin writes its trail beside the model, so it works on a copy.
cmake_path(ABSOLUTE_PATH MODEL)
cmake_path(ABSOLUTE_PATH WORK)
cmake_path(GET MODEL FILENAME model)
file(MAKE_DIRECTORY "${WORK}")
file(REMOVE "${WORK}/pan.c" "${WORK}/${model}.trail")
file(COPY_FILE "${MODEL}" "${WORK}/${model}")
file(COPY_FILE "${CMAKE_CURRENT_LIST_DIR}/forbid.pml" "${WORK}/forbid.pml")
list(TRANSFORM DEFINES PREPEND -D)

run("${spin}" ${DEFINES} -a ${model})
# For searches this short, optimising costs more than it saves.
run("${gcc}" -O0 -w -DSAFETY -DNOFAIR -DMEMLIM=4096 -o pan pan.c)
# -E: processes may block for good, and each model judges for itself whether work was left undone.
run("${WORK}/pan" -E -n -m20000 -w20)
message("${output}")

if(EXPECT)
  if(NOT output MATCHES "assertion violated +!\\(${EXPECT}\\)")
    message(FATAL_ERROR "spin did not report the violation `${EXPECT}`.")
  endif()
elseif(output MATCHES "errors: [1-9]")
  list(JOIN DEFINES " " flags)
  message(FATAL_ERROR "spin found a violation. For its steps, run in ${WORK}: spin ${flags} -t -p -g ${model}")
elseif(NOT output MATCHES "Full statespace search.*errors: 0"
       OR output MATCHES "Search not completed|depth too small|out of memory|MEMLIM")
  message(FATAL_ERROR "The search was cut short, so it proves nothing.")
endif()
