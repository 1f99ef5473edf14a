#include <troupe/core/checkpoint/upgrading.hpp>

#include <spdlog/fmt/fmt.h>

#include <troupe/core/error.hpp>

namespace troupe::detail {
namespace {

bool same_state(const TypeInfo& a, const TypeInfo& b) {
  return a.name == b.name && a.version == b.version && a.layout == b.layout && a.stride == b.stride;
}

std::string difference(const TypeInfo& stored, const TypeInfo& running) {
  if (stored.name != running.name) {
    return fmt::format(
        "it holds the actor type '{}' where the pool has {}; start pools in the same order, "
        "built-in actors included, and add new types at the end of a pool",
        stored.name, running.name.empty() ? running.spelling : "'" + running.name + "'");
  }
  if (stored.version == running.version) {
    return fmt::format("the actor type '{}' had the layout {} and now has {}; raise its version and supply an upgrade",
                       stored.name, stored.layout, running.layout);
  }
  return fmt::format(
      "it holds version {} of the actor type '{}', with the layout {}, and the program has version {}; "
      "supply an upgrade from that version and layout",
      stored.version, stored.name, stored.layout, running.version);
}

/// No list of ranges is kept, but their seals give them away.
std::vector<u32> ranges_of(const Image& image, const PlannedUpgrade& upgrade) {
  std::vector<u32> granules;
  for (const PageRun& run : taken_runs(image.page_map())) {
    for (u32 granule = run.first * kPageGranules; granule < run.end() * kPageGranules; ++granule) {
      const RangeHeader& range = *image.world.granule<RangeHeader>(granule);
      if (range.seal == RangeHeader::seal_for(image.world, range.first) && range.first.pool() == upgrade.pool &&
          range.first.type() == upgrade.type) {
        granules.push_back(granule);
      }
    }
  }
  return granules;
}

class Converter {
 public:
  Converter(const World& world, const Conversion& conversion)
      : world_(world), conversion_(conversion), state_(conversion.to.bytes) {}

  /// Returns the granule where the range now is.
  u32 convert_range(u32 old_granule) {
    const TypeInfo& from = conversion_.from;
    const TypeInfo& to = conversion_.to;
    RangeHeader& old = *world_.granule<RangeHeader>(old_granule);
    conversion_.convert(old.prototype(), state_.data());
    const bool stays = to.stride == from.stride && to.bytes <= round_up(from.bytes, 8);
    const u32 granule =
        stays ? old_granule : make_range(world_, {0, 0, to.stride, to.bytes, old.count}, state_.data(), 0);
    if (granule == 0) {
      fail(Error::out_of_memory, fmt::format("restore: upgrading {} actors of the type '{}'", old.count, to.name));
    }
    RangeHeader& range = *world_.granule<RangeHeader>(granule);
    range = {old.seal, old.first, old.lineage, old.count, old.alive, range.granules, range.place};
    std::ranges::copy(state_, range.prototype());
    for (u32 i = 0; i < old.count; ++i) {
      const Cell source{old.first.plus(i), from.stride, old.place + i};
      const Cell cell{source.address, to.stride, range.place + i};
      if (!source.alive(world_)) continue;
      conversion_.convert(world_.at<std::byte>(source.offset()), state_.data());
      std::ranges::copy(state_, world_.at<std::byte>(cell.offset()));
      if (!stays) move_ties(source, cell, granule);
    }
    if (!stays) {
      tell_supervisor(range.lineage, granule);
      free_range(world_, old_granule);
    }
    return granule;
  }

 private:
  void move_ties(const Cell& source, const Cell& cell, u32 granule) const {
    cell.set_seal(world_, granule);
    cell.list_head(world_) = source.list_head(world_);
    *cell.seal(world_) = (std::exchange(*source.seal(world_), 0) & ~kFarHeader) | (*cell.seal(world_) & kFarHeader);
  }

  void tell_supervisor(const Lineage& lineage, u32 granule) const {
    const BufferId id = lineage.supervisor;
    if (!is_sealed(world_, id.granule, seal_of(world_, id))) return;
    Row<Child>& children = row_at<Child>(world_, record_of(world_, id.granule).children);
    std::ranges::lower_bound(std::span(&children[0], children.size), lineage.ordinal, {}, &Child::ordinal)->granule =
        granule;
  }

  const World& world_;
  const Conversion& conversion_;
  std::vector<std::byte> state_;
};

/// Births that are still to come name their range's header.
void redirect_births(std::vector<Part>& messages, const std::map<u64, u64>& new_offsets) {
  each_message(messages, [&](const Part* message) {
    if (Header::in(*message).kind() != Kind::sweep) return;
    auto sweep = unpack<Sweep>(message);
    if (sweep.op != Sweep::Op::birth || !new_offsets.contains(sweep.data)) return;
    sweep.data = new_offsets.at(sweep.data);
    std::ranges::copy(pack<Kind::sweep>(message->low, 0, sweep).parts, messages.begin() + (message - messages.data()));
  });
}

void build_move_table(World& world, std::span<const Move> moves) {
  if (moves.empty()) return;
  // New actors must avoid the generations of moved ones, and `next_generation` does that only for a table this small.
  if (moves.size() >= kGenerations / 2) {
    fail(Error::bad_checkpoint,
         fmt::format(
             "upgrades would move {} ranges and single actors, and at most {} can be; keep the size of their type",
             moves.size(), kGenerations / 2 - 1));
  }
  const auto slots = static_cast<u32>(2 * moves.size() + 1);
  world.moves = allocate_block(world, sizeof(Move) * slots, 0);
  if (world.moves == 0) fail(Error::out_of_memory, "restore: the table of upgraded actors");
  world.move_slots = slots;
  const std::span table(world.granule<Move>(world.moves), slots);
  std::ranges::fill(table, Move{});
  for (const Move& move : moves) {
    u32 at = Move::first_probe(move.first, slots);
    while (table[at].count != 0) at = (at + 1) % slots;
    table[at] = move;
  }
}

}  // namespace

std::vector<PlannedUpgrade> plan_upgrades(std::span<const SavedPool> stored, std::span<const SavedPool> running,
                                          std::span<const Conversion> conversions) {
  std::vector<PlannedUpgrade> upgrades;
  for (u32 pool = 0; pool < stored.size(); ++pool) {
    if (pool == running.size()) {
      fail(Error::bad_checkpoint,
           fmt::format("its pool number {}, {}, has not been started", pool + 1, stored[pool].name));
    }
    for (u32 type = 0; type < stored[pool].types.size(); ++type) {
      const TypeInfo& old = stored[pool].types[type];
      if (type == running[pool].types.size()) {
        fail(Error::bad_checkpoint, fmt::format("the pool {} lacks the actor type '{}'", running[pool].name, old.name));
      }
      const TypeInfo& now = running[pool].types[type];
      if (!same_state(old, now)) {
        const auto found = std::ranges::find_if(
            conversions, [&](const Conversion& one) { return same_state(one.from, old) && same_state(one.to, now); });
        if (found == conversions.end()) fail(Error::bad_checkpoint, difference(old, now));
        upgrades.push_back({pool, type, &*found});
      }
      check_messages(old, now);
    }
  }
  return upgrades;
}

void apply_upgrades(Image& image, Contents& contents, std::span<const PlannedUpgrade> upgrades) {
  for (const PlannedUpgrade& upgrade : upgrades) {
    const Conversion& conversion = *upgrade.conversion;
    std::erase_if(contents.moves, [&](const Move& move) {
      return move.first.pool() == upgrade.pool && move.first.type() == upgrade.type;
    });
    Converter converter(image.world, conversion);
    std::map<u64, u64> new_offsets;
    for (const u32 old_granule : ranges_of(image, upgrade)) {
      const u32 granule = converter.convert_range(old_granule);
      const RangeHeader& range = *image.world.granule<RangeHeader>(granule);
      new_offsets[u64{old_granule} * kGranuleBytes] = u64{granule} * kGranuleBytes;
      if (granule == old_granule && range.place == range.first.cell()) continue;
      contents.moves.push_back({range.first, range.count, range.place, conversion.to.stride, 0});
    }
    redirect_births(contents.messages, new_offsets);
    for (auto& [name, entry] : contents.names) {
      if (entry.of == conversion.from.name) entry.of = conversion.to.name;
    }
  }
  build_move_table(image.world, contents.moves);
}

}  // namespace troupe::detail
