add_library(edge_list STATIC routes/edge_list.cpp)
target_include_directories(edge_list PUBLIC routes)
target_link_libraries(edge_list PRIVATE ZLIB::ZLIB)

add_executable(bank bank/main.cpp)
target_link_libraries(bank PRIVATE troupe::troupe)
troupe_add_pool(bank bank/bank.hpp Bank)

# The benchmarks time the same actors and the same reference.
add_library(routes_network STATIC routes/graph.cpp)
target_link_libraries(routes_network PUBLIC troupe::troupe edge_list)
troupe_add_pool(routes_network routes/vertex.hpp routes::Vertices)

find_package(CLI11 CONFIG REQUIRED)
add_executable(routes routes/main.cpp)
target_link_libraries(routes PRIVATE routes_network CLI11::CLI11)
if(TROUPE_SANITIZE)
  troupe_skip_optimising(routes)
endif()
