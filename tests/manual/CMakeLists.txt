# The snippets of docs/, which scripts/write_figures.py copies from between `// begin: NAME` and `// end: NAME`.
troupe_add_gtest(manual_test actors_test.cpp checkpoints_test.cpp cookbook_test.cpp source_test.cpp)
target_link_libraries(manual_test PRIVATE troupe::source)
target_compile_definitions(manual_test PRIVATE FEE=1 "RULES_FOLDER=\"${CMAKE_CURRENT_SOURCE_DIR}/rules\"")
troupe_skip_optimising(manual_test)

# A checkpoint needs a pool in which every type has a schema, and an upgrade needs that pool's older form.
troupe_hurry_kernels()
troupe_add_pool(manual_test actors/cast.hpp manual::Cast)
troupe_add_pool(manual_test actors/account.hpp manual::Bank)
troupe_add_pool(manual_test rules/bank.hpp Bank)

function(troupe_add_manual_part source needed)
  if(TARGET ${needed})
    target_sources(manual_test PRIVATE ${source})
    target_link_libraries(manual_test PRIVATE ${needed} ${ARGN})
  endif()
endfunction()
troupe_add_manual_part(bridge_test.cpp troupe::bridge)
troupe_add_manual_part(embed_test.cpp embed_model nlohmann_json::nlohmann_json)
troupe_add_manual_part(profiler_test.cpp troupe::profiler application)
troupe_add_manual_part(storage_test.cpp troupe::storage)
troupe_add_manual_part(tensors_test.cpp troupe::tensor)
