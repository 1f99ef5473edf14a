# Read by CTest once it has discovered the cases. This one takes 90 s on a software adapter with two cores.
set_tests_properties(Huge.ElementsPastThirtyTwoBitsAreReached/webgpu PROPERTIES TIMEOUT 300)
