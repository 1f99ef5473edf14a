// The resident workers of loads and saves, one to a block.
#pragma once

#include <troupe/actors/storage/pool/consignment.hpp>
#include <troupe/actors/storage/pool/placing.hpp>
#include <troupe/kernels/team.hpp>

namespace troupe::detail::storage {

struct Mover {
  static constexpr Schema kSchema{"troupe.storage.Mover", 1};
  using Accepts = Messages<Unpack, Pack>;

  struct Scratch {
    Tile tile;
    Placement placements[kMaxPieces];
    u32 pins[kMaxPieces];
  };

  TROUPE_INLINE Error on(const Unpack& order, BlockTeam& team) const {
    Scratch& scratch = team.scratch(*this);
    return while_pinned(order, team, [&] {
      mirror_each(order, team, [](auto& mirror, u64 offset, u64 bytes) {
        mirror.discard(offset, bytes);
        mirror.begin_writing(offset, bytes);
        return Error::none;
      });
      u32 first = 0;
      for_each_tile(team, scratch.tile, order.staged, order.bytes, [&](const Stretch& stretch) {
        TROUPE_ROLLED
        for (u32 i = first; i < order.count && scratch.placements[i].at < stretch.end; ++i) {
          place(team, stretch, Placement(scratch.placements[i]));
          first = i;
        }
      });
      return mirror_each(order, team, [](auto& mirror, u64 offset, u64 bytes) {
        mirror.end_writing(offset, bytes);
        return mirror.send(offset, bytes);
      });
    });
  }

  TROUPE_INLINE Error on(const Pack& order, BlockTeam& team) const {
    const Scratch& scratch = team.scratch(*this);
    return while_pinned(order, team, [&] {
      const Error error =
          mirror_each(order, team, [](auto& mirror, u64 offset, u64 bytes) { return mirror.fetch(offset, bytes); });
      TROUPE_ROLLED
      for (u32 i = 0; i < order.count; ++i) {
        const Placement& source = scratch.placements[i];
        copy_together(team, order.staged + source.at, source.to, source.bytes);
      }
      team.sync();
      if (team.rank() == 0) release_to_host();  // Pairs with the host's load of the reply.
      return error;
    });
  }

 private:
  /// Tells a mirror of every piece, and returns the last error. A block is then one thread.
  template <class Tell>
  TROUPE_INLINE Error mirror_each(const Consignment& order, BlockTeam& team, Tell tell) const {
    const World& world = Access::site(team).world();
    Error error = Error::none;
    with_mirror(world, [&](auto& mirror) {
      for (u32 i = 0; i < order.count; ++i) {
        const Extent extent = order.pieces[i].extent;
        const Error told = tell(mirror, data_offset(extent.buffer.granule) + extent.offset, extent.bytes);
        if (told != Error::none) error = told;
      }
    });
    return error;
  }

  /// `team.open` would take the pieces one by one, and only 16. `work` must end with a `sync`.
  template <class Work>
  TROUPE_INLINE Error while_pinned(const Consignment& order, BlockTeam& team, Work work) const {
    const World& world = Access::site(team).world();
    if (order.incarnation != world.incarnation) return Error::cancelled;
    Scratch& scratch = team.scratch(*this);
    if (team.rank() == 0) release_to_host();  // It also acquires: the host filled the slot before it asked.
    team.sync();
    Error error = Error::none;
    TROUPE_ROLLED
    for (u32 i = team.rank(); i < order.count; i += BlockTeam::size()) {
      const auto* from = reinterpret_cast<const Part*>(order.pieces + i);
      const Part parts[] = {pull_part(from), pull_part(from + 1)};
      const auto piece = from_words<Piece>(parts);
      const Error pinned = pin(world, piece.extent);
      const u32 granule = scratch.pins[i] = pinned == Error::none ? piece.extent.buffer.granule : 0;
      scratch.placements[i] = {world.at<std::byte>(granule == 0 ? 0 : data_offset(granule) + piece.extent.offset),
                               piece.at, piece.staged_bytes(), piece.stored, piece.placed};
      if (pinned != Error::none) error = pinned;
    }
    error = team.reduce(error, [](Error a, Error b) { return a != Error::none ? a : b; });
    if (error == Error::none) error = work();
    if (error == Error::none && team.rank() == 0) note_work(Access::site(team), {order.count, order.bytes, 0, 0, 0});
    // The leader has a piece, so the fence in its `unpin` comes before the reply.
    TROUPE_ROLLED
    for (u32 i = team.rank(); i < order.count; i += BlockTeam::size()) {
      if (scratch.pins[i] != 0) unpin(world, scratch.pins[i]);
    }
    return error;
  }
};

}  // namespace troupe::detail::storage
