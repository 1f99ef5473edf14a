// All that a `Compute` owns.
#pragma once

#include <troupe/actors/tensor/host/copies.hpp>
#include <troupe/actors/tensor/host/loans.hpp>
#include <troupe/actors/tensor/host/roster.hpp>
#include <troupe/actors/tensor/host/tenancy.hpp>
#include <troupe/actors/tensor/host/trays.hpp>

namespace troupe::detail::tensor {

class Office {
 public:
  explicit Office(const Setup& setup)
      : target{setup.plans_for_gpu, setup.options.portable_matmul},
        liaison(setup),
        copies(setup.options.read_cache_bytes) {}

  /// Runs a plan once, and throws its error.
  Output run_once(const Plan& plan, const char* call);
  /// Throws unless the tensor is well formed, and its memory exists.
  void check_alive(const Tensor& tensor, const char* call);

  const Target target;
  Liaison liaison;
  Loans loans{liaison};
  Trays trays{liaison};
  Copies copies;
  Tenancy tenancy;
  Roster roster{liaison};
  std::mutex swap_mutex;     ///< Held while a program's weights are read and replaced, or a freed one is forgotten.
  bool has_swapped = false;  ///< From then on, `tenancy` knows the restored programs too.
};

/// Frees a buffer at the end of its scope, without waiting, unless it is kept.
class Provisional {
 public:
  Provisional(Liaison& liaison, BufferId buffer) : liaison_(liaison), buffer_(buffer) {}
  Provisional(const Provisional&) = delete;
  Provisional& operator=(const Provisional&) = delete;
  ~Provisional() {
    if (buffer_.granule != 0) liaison_.abandon(buffer_);
  }

  void keep() { buffer_ = {}; }

 private:
  Liaison& liaison_;
  BufferId buffer_;
};

}  // namespace troupe::detail::tensor
