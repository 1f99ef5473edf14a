find_package(ZLIB REQUIRED)
add_library(edge_list STATIC routes/edge_list.cpp)
target_include_directories(edge_list PUBLIC routes)
target_link_libraries(edge_list PRIVATE ZLIB::ZLIB)
