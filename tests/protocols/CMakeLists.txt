# Each model must hold in all its states, and must fail in the stated way when a mutation takes one step out.
if(TROUPE_SANITIZE)
  return()
endif()

function(add_search name model)
  add_test(NAME Protocols.${name}
           COMMAND ${CMAKE_COMMAND} "-DMODEL=${CMAKE_CURRENT_SOURCE_DIR}/${model}.pml"
                   "-DWORK=${CMAKE_CURRENT_BINARY_DIR}/${name}" ${ARGN} -P "${CMAKE_CURRENT_SOURCE_DIR}/check.cmake")
  set_tests_properties(Protocols.${name} PROPERTIES SKIP_REGULAR_EXPRESSION "Cannot check models: " TIMEOUT 120)
endfunction()

function(expect_sound model)
  add_search(${model} ${model})
endfunction()

function(expect_violation model mutation violation)
  add_search(${model}.${mutation} ${model} -DDEFINES=${mutation} -DEXPECT=${violation})
endfunction()

expect_sound(slot)
expect_violation(slot NO_ATOMIC_CLAIM torn)
expect_violation(slot NO_ROOM_CHECK overwritten)
expect_violation(slot NO_LAP_IN_STAMP repeated)
expect_violation(slot NO_STAMP_BIT torn)
expect_violation(slot NO_SECOND_STAMP torn)
expect_violation(slot NO_WAIT_FOR_LAST_SLOT torn)
expect_violation(slot NO_CONSUMED lost)

expect_sound(overflow)
expect_violation(overflow NO_VOID_CLAIMS lost)
expect_violation(overflow NO_TAIL_RESTORE jammed)
expect_violation(overflow NO_ZEROING_WHEN_TAKEN stale)
expect_violation(overflow NO_ZEROING_WHEN_LEFT stale)
expect_violation(overflow NO_FENCE_AFTER_ZEROING lost)
expect_violation(overflow NO_OWN_PAGE_RULE own_page_given)
expect_violation(overflow NO_COMPARE_ON_RETURN lost)

expect_sound(lease)
expect_violation(lease NO_LAST_LOOK stranded)
expect_violation(lease NO_LATER_LOOKS stranded)
expect_violation(lease NO_BELL_ON_LEAVING stranded)
expect_violation(lease NO_STIRRED_FLAG stranded)
expect_violation(lease NO_LEFTOVERS_IN_REPORT stranded)
expect_violation(lease NO_NUDGE stranded)
expect_violation(lease NO_CHECK_UNDER_LOCK two_leases)
expect_violation(lease AWAKE_BEFORE_NUMBER two_leases)

expect_sound(bias)
expect_violation(bias NO_CLAIMING_SIGN claimed_twice)
expect_violation(bias NO_LOOK_AT_REVOKERS claimed_twice)
expect_violation(bias NO_SECOND_LOOK_AT_WORD claimed_twice)
expect_violation(bias NO_FENCE_IN_REVOKE claimed_twice)
expect_violation(bias NO_FENCE_IN_PARKING stranded)
