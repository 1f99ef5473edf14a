// The GPU beside an arena in host memory, and the record of which side has each byte as it now is.
#pragma once

#include <boost/icl/interval_map.hpp>
#include <boost/icl/interval_set.hpp>

#include <troupe/backends/webgpu/segments.hpp>
#include <troupe/core/dispatch_figures.hpp>
#include <troupe/kernels/mirror.hpp>

namespace troupe::detail::webgpu {

class Annex final : public Mirror {
 public:
  Annex(const Device& device, std::byte* arena, u64 arena_bytes);

  Error fetch(u64 offset, u64 bytes) override;
  void discard(u64 offset, u64 bytes) override;
  void begin_writing(u64 offset, u64 bytes) override;
  void end_writing(u64 offset, u64 bytes) override;
  Error send(u64 offset, u64 bytes) override;
  void forget(u64 offset, u64 bytes) override;

  [[nodiscard]] DispatchFigures figures() const;
  [[nodiscard]] bool is_software() const { return is_software_; }
  /// As `fetch`, but it throws.
  void bring_back(u64 offset, u64 bytes);

  /// The right to use the GPU, which all that follows needs. Those calls throw as `Card::check` does.
  [[nodiscard]] std::unique_lock<std::recursive_mutex> take_turn();
  /// The same for one who takes turn after turn, and would otherwise starve those who wait.
  [[nodiscard]] std::unique_lock<std::recursive_mutex> take_turn_last();
  /// Brings the GPU's bytes up to date.
  void supply(u64 offset, u64 bytes);
  /// The GPU's bytes are from now on the only true ones.
  void cede(u64 offset, u64 bytes);

 private:
  Counts counts_;

 public:
  Card card;
  Pipelines pipelines{card, counts_};
  Segments segments;
  Queue queue;

 private:
  using Stretch = boost::icl::right_open_interval<u64>;
  using Stretches = boost::icl::interval_set<u64, std::less, Stretch>;

  Stretches only_there(Stretch stretch) const;
  Stretches being_written(Stretch stretch) const;

  std::byte* arena_;
  bool has_clock_;
  bool is_software_;
  std::atomic<u32> waiting_{0};  ///< For a turn.
  std::recursive_mutex turn_;    ///< Taken before the next.
  mutable std::mutex record_;    ///< For the three below. Its holder never waits for the GPU.
  Stretches on_both_;
  Stretches only_there_;
  /// How many writers each byte has on the host. None of these bytes is on both sides.
  boost::icl::interval_map<u64, int, boost::icl::partial_absorber, std::less, boost::icl::inplace_plus,
                           boost::icl::inter_section, Stretch>
      writers_;
};

}  // namespace troupe::detail::webgpu
