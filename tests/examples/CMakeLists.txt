find_package(rapidcheck CONFIG REQUIRED)
find_package(ZLIB REQUIRED)

troupe_add_gtest(edge_list_test edge_list_test.cpp edge_list_property_test.cpp)
troupe_skip_optimising(edge_list_test)
target_link_libraries(edge_list_test PRIVATE edge_list rapidcheck ZLIB::ZLIB)

target_sources(runtime_test PRIVATE routes_test.cpp)
target_link_libraries(runtime_test PRIVATE ZLIB::ZLIB)
target_compile_definitions(runtime_test PRIVATE "ROUTES_COMMAND=\"$<TARGET_FILE:routes>\"")
add_dependencies(runtime_test routes)
