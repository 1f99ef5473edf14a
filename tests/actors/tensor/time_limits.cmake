# Read by CTest once it has discovered the cases. The first takes 90 s on a software adapter with two cores, and the
# second 105 s in NVRTC.
set_tests_properties(Huge.ElementsPastThirtyTwoBitsAreReached/webgpu TiledKernels.EachTileGivesTheProduct/cuda
                     PROPERTIES TIMEOUT 300)
