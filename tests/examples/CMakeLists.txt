find_package(rapidcheck CONFIG REQUIRED)
find_package(ZLIB REQUIRED)

troupe_add_gtest(edge_list_test edge_list_test.cpp edge_list_property_test.cpp)
troupe_skip_optimising(edge_list_test)
target_link_libraries(edge_list_test PRIVATE edge_list rapidcheck ZLIB::ZLIB)

target_sources(runtime_test PRIVATE routes_test.cpp)
target_link_libraries(runtime_test PRIVATE ZLIB::ZLIB)
target_compile_definitions(runtime_test PRIVATE "ROUTES_COMMAND=\"$<TARGET_FILE:routes>\"")
add_dependencies(runtime_test routes)

# wave checks itself against a plain loop. A side of 70 has tiles along all three axes, and cuts the last ones short.
foreach(actors tiles grid)
  add_test(NAME Wave.MatchesAPlainLoop.${actors}
           COMMAND wave --actors ${actors} --side 70 --steps 16 --picture ${actors}.png)
  set_tests_properties(Wave.MatchesAPlainLoop.${actors} PROPERTIES TIMEOUT 120)
endforeach()
if(TROUPE_BUILD_PROFILER)
  add_test(NAME Wave.WritesAProfile
           COMMAND sh -c "rm -rf wave_profile && \"$0\" --side 20 --steps 8 --profile wave_profile && grep -l wave:: wave_profile/*"
                   "$<TARGET_FILE:wave>")
  set_tests_properties(Wave.WritesAProfile PROPERTIES PASS_REGULAR_EXPRESSION "report.html.*report.json.*trace.json")
  add_test(NAME Bank.WritesAProfile
           COMMAND sh -c "rm -rf bank_profile && \"$0\" --profile bank_profile && grep -l Deposit bank_profile/*"
                   "$<TARGET_FILE:bank>")
  set_tests_properties(Bank.WritesAProfile PROPERTIES PASS_REGULAR_EXPRESSION "350.*report.html.*report.json.*trace.json")
  add_test(NAME Routes.NamesAProfileFolderThatCannotBeMade
           COMMAND sh -c "echo 1 2 > one_edge.txt && \"$0\" one_edge.txt --profile /dev/null/profile" "$<TARGET_FILE:routes>")
  set_tests_properties(Routes.NamesAProfileFolderThatCannotBeMade PROPERTIES
                       PASS_REGULAR_EXPRESSION "Not a directory.*/dev/null/profile")
endif()
add_test(NAME Wave.RefusesAPartOfARound COMMAND wave --steps 6)
set_tests_properties(Wave.RefusesAPartOfARound PROPERTIES PASS_REGULAR_EXPRESSION "--steps must be a multiple of 4")
add_test(NAME Wave.NamesAPictureThatCannotBeWritten COMMAND wave --side 5 --steps 4 --picture absent/wave.png)
set_tests_properties(Wave.NamesAPictureThatCannotBeWritten PROPERTIES
                     PASS_REGULAR_EXPRESSION "cannot write absent/wave.png: No such file")

if(TROUPE_BUILD_STORAGE AND TROUPE_BUILD_TENSOR)
  target_sources(tensor_test PRIVATE embed_command_test.cpp embed_model_test.cpp)
  target_link_libraries(tensor_test PRIVATE embed_model nlohmann_json::nlohmann_json ZLIB::ZLIB)
  target_compile_definitions(tensor_test PRIVATE "EMBED_COMMAND=\"$<TARGET_FILE:embed>\"")
  add_dependencies(tensor_test embed)

  if(TROUPE_TEST_DOWNLOADS)
    add_test(NAME Python.EmbeddingsMatchTransformers
             COMMAND env "${TROUPE_TRANSFORMERS_PYTHON}" -B "${CMAKE_CURRENT_SOURCE_DIR}/compare_embeddings.py"
                     "$<TARGET_FILE:embed>")
    set_tests_properties(Python.EmbeddingsMatchTransformers PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600)
  endif()
endif()

if(TARGET monitor)
  add_subdirectory(monitor)
endif()
