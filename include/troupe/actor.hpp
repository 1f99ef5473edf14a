// Everything that a header of actors needs. It compiles under g++ and nvcc.
#pragma once

#include <troupe/actors/bridge/values.hpp>
#include <troupe/actors/data/tensor.hpp>
#include <troupe/actors/profiler/vitals.hpp>
#include <troupe/actors/storage/file.hpp>
#include <troupe/actors/tensor/program.hpp>
#include <troupe/kernels/context.hpp>
#include <troupe/kernels/directory.hpp>
#include <troupe/kernels/queue.hpp>
#include <troupe/kernels/team.hpp>
