# The program that bench_teams starts, from its own folder, for each start of a pool from source.
add_executable(bench_jit_child "${CMAKE_CURRENT_LIST_DIR}/jit_child/main.cpp")
target_link_libraries(bench_jit_child PRIVATE troupe::source)
troupe_skip_optimising(bench_jit_child)
troupe_embed_text(bench_jit_child "${PROJECT_SOURCE_DIR}/examples/bank/bank.hpp" bank_text kBankText)
add_dependencies(bench_teams bench_jit_child)
