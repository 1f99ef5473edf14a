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
add_test(NAME Wave.RefusesAPartOfARound COMMAND wave --steps 6)
set_tests_properties(Wave.RefusesAPartOfARound PROPERTIES PASS_REGULAR_EXPRESSION "--steps must be a multiple of 4")
add_test(NAME Wave.NamesAPictureThatCannotBeWritten COMMAND wave --side 5 --steps 4 --picture absent/wave.png)
set_tests_properties(Wave.NamesAPictureThatCannotBeWritten PROPERTIES
                     PASS_REGULAR_EXPRESSION "cannot write absent/wave.png: No such file")
