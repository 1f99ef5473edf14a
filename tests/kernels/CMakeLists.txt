# Each pool costs a run of nvcc for each architecture, so all tests share these.
add_library(test_actors STATIC)
target_link_libraries(test_actors PUBLIC troupe::troupe)
troupe_hurry_kernels(EVERY_ARCHITECTURE)
troupe_add_pool(test_actors actors/echoes.hpp cast::Echoes)
troupe_hurry_kernels()
troupe_add_pool(test_actors actors/cast.hpp cast::Cast)
