# `make bench SUITE=name` builds and runs the target bench_<name>.
