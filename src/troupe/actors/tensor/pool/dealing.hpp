// Scheduling a window of steps.
//
// Each block works out the same schedule by itself: the tiles are dealt out in turn, on from step to step, until the
// turn's budget of work is spent. Steps wait only for earlier ones, and every block takes them in order, so none waits
// for ever.
#pragma once

#include <troupe/actors/tensor/pool/effort.hpp>
#include <troupe/actors/tensor/pool/workspace.hpp>
#include <troupe/actors/tensor/steps/routines.hpp>

namespace troupe::detail::tensor {

TROUPE_INLINE bool is_carry(const Step& step) { return carries(step.routine); }

/// All the gang takes its passes in order, with a `sync` after each. What only they need is in the room.
template <class Machine>
class Dealing {
 public:
  TROUPE_INLINE explicit Dealing(Workspace<Machine>& space)
      : space_(space), sitting_(space.sitting), sheet_(*reinterpret_cast<Sheet*>(space.room)) {}

  TROUPE_INLINE void fetch() const {
    const std::byte* steps = sitting_.step(space_.base);
    TROUPE_ROLLED
    for (u32 at = Machine::thread() * sizeof(Quad); at < space_.steps * sizeof(Step);
         at += Machine::kThreads * sizeof(Quad)) {
      write_as(reinterpret_cast<std::byte*>(sheet_.steps) + at, read_as<Quad>(steps + at));
    }
    for (u32 i = Machine::thread(); i < kWindow / kGroup; i += Machine::kThreads) space_.roles[i] = {};
    if (Machine::thread() == Machine::kThreads - 1) space_.effort = {0, 0, 0, 0, space_.effort.time};
    if (space_.from.step == 0) check_weights();
  }

  TROUPE_INLINE void measure() const {
    each_step([&](u32 i) { measure(i); });
    if (space_.block == 0 && Machine::thread() >= Machine::kThreads - Machine::kLanes) clear_next_board();
  }
  TROUPE_INLINE void deal() const {
    each_step([&](u32 i) { deal(i); });
  }
  TROUPE_INLINE void bind() const {
    TROUPE_ROLLED
    for (u32 i = Machine::thread(); i < space_.steps * kOperands; i += Machine::kThreads)
      bind(i / kOperands, i % kOperands);
    // The last crews have no operands.
    TROUPE_ROLLED
    for (u32 i = Machine::kThreads - 1 - Machine::thread(); i < space_.steps; i += Machine::kThreads) link(i);
    if (Machine::thread() == Machine::kThreads * 3 / 4) sum_up();
  }

 private:
  static constexpr u32 kWindow = Workspace<Machine>::kWindow;

  struct Measure {
    u64 begin;
    u64 tiles;  ///< From there to the step's end.
    u32 round;  ///< The work of one tile for each block.
    u32 work;   ///< Of all those tiles, or a turn's if that is less.
    u32 shift;  ///< By how many blocks it moves the dealing on.
  };
  struct Sheet {
    Step steps[kWindow];
    Measure measures[kWindow];
  };
  static_assert(sizeof(Sheet) <= Machine::kRoomBytes);

  /// Steps differ, so neighbours go to different crews.
  template <class Work>
  TROUPE_INLINE void each_step(Work work) const {
    constexpr u32 kCrews = Machine::kThreads / Machine::kLanes;
    TROUPE_ROLLED
    for (u32 i = Machine::thread() / Machine::kLanes + lane<Machine>() * kCrews; i < space_.steps;
         i += Machine::kThreads)
      work(i);
  }

  TROUPE_INLINE void clear_next_board() const {
    for (u32 i = lane<Machine>(); i < kMaxWindow; i += Machine::kLanes)
      store(&space_.next_board->finished[i].blocks, 0);
    store(&space_.next_board->errors, 0);
    release_fence();  // Pairs, through the next cue, with the fence in `seat_block`.
  }

  /// Admission would take too long over this with its one thread. All blocks find the same, so none writes anything.
  TROUPE_INLINE void check_weights() const {
    TROUPE_ROLLED
    for (u32 i = Machine::kThreads - 1 - Machine::thread(); i < sitting_.heading.weights; i += Machine::kThreads) {
      const Extent weight = sitting_.weight(i);
      TROUPE_ROLLED
      for (u32 seat = 0; seat < sitting_.batch; ++seat) {
        if (writes_over(sitting_.seats[seat].envelope, sitting_.heading.inputs, weight))
          store(&space_.overwrites_weight, 1);
      }
    }
  }

  TROUPE_INLINE void measure(u32 i) const {
    const u32 number = space_.base + i;
    Measure& own = sheet_.measures[i] = {};
    if (number < space_.from.step) return;
    Step& step = sheet_.steps[i];
    resolve(step, sitting_.length, sitting_.batch);
    const Tiling tiling = is_carry(step) ? Tiling{sitting_.batch * sitting_.pieces(step.routine), kPieceBytes / 8}
                                         : tiling_of<Machine>(step, space_.blocks);
    own.begin = number == space_.from.step ? space_.from.tile : 0;
    own.tiles = tiling.tiles - own.begin;
    own.round = static_cast<u32>(least(tiling.work + Machine::kRoundWork, Machine::kTurnWork));
    const Divided rounds = divide(own.tiles, space_.blocks);
    const u64 all_rounds = least(rounds.quotient + (rounds.remainder != 0 ? 1 : 0), Machine::kTurnWork);
    own.work = static_cast<u32>(least(all_rounds * own.round, Machine::kTurnWork));
    // A block need not hear from itself, so the step that waits for a lone tile starts on the same block.
    const bool stays = own.tiles == 1 && i + 1 < space_.steps && (sheet_.steps[i + 1].waits >> i % kGroup & 1) != 0;
    own.shift = stays ? 0 : static_cast<u32>(rounds.remainder);
  }

  TROUPE_INLINE void deal(u32 i) const {
    auto spent = static_cast<u32>(space_.from.spent);
    u32 dealt = 0;
    for (u32 earlier = 0; earlier < i; ++earlier) {
      spent += sheet_.measures[earlier].work;
      dealt += sheet_.measures[earlier].shift;
    }
    const Measure& own = sheet_.measures[i];
    const auto budget = static_cast<u32>(Machine::kTurnWork - least<u64>(spent, Machine::kTurnWork));
    const u32 blocks = space_.blocks;
    const u64 tiles = own.tiles == 0 ? 0 : least(own.tiles, u64{divide_up(budget, own.round)} * blocks);
    Stint& stint = space_.stints[i];
    // The leader's block is dealt to first, since it hears of a request first.
    stint.first = own.begin + (space_.block + blocks - dealt % blocks) % blocks;
    stint.end = own.begin + tiles;
    stint.faulty = 0;
    space_.rota.crews[i] = static_cast<u32>(least<u64>(tiles, blocks));
    Roles& roles = space_.roles[i / kGroup];
    const u32 bit = 1U << i % kGroup;
    if (tiles != 0) fetch_or(relays(i, budget) ? &roles.relayed : &roles.counted, bit);
    if (stint.first < stint.end) fetch_or(&roles.ours, bit);
    if (stint.first < stint.end && space_.rota.crews[i] == 1) fetch_or(&roles.only_ours, bit);
  }

  /// A relay lasts for one turn, which must have all of both steps.
  [[nodiscard]] TROUPE_INLINE bool relays(u32 i, u32 budget) const {
    const Step& step = sheet_.steps[i];
    if (!Machine::kHasRelays || step.relay == 0) return false;
    const Measure* both = sheet_.measures + i;
    const u64 rows = step.dims[0].size * step.dims[1].size;
    return both[0].begin == 0 && both[0].work + both[1].work < budget && rows <= kRelayRows &&
           rows * step.dims[2].size <= kRelayElements;
  }

  /// The leader's block opens the operands of all steps, so that it can tell whether they are still there.
  TROUPE_INLINE void bind(u32 i, u32 number) const {
    Stint& stint = space_.stints[i];
    const Operand& operand = sheet_.steps[i].operands[number];
    Opened opened{nullptr, 0, Error::none};
    if (space_.block == 0 ? space_.rota.crews[i] != 0 : stint.first < stint.end) opened = open(operand);
    stint.data[number] = opened.data == nullptr ? nullptr : opened.data + operand.offset;
    space_.pins[i * kOperands + number] = opened.granule;
    if (kCounts && space_.block == 0 && space_.rota.crews[i] != 0) add_effort(i, number);
    if (opened.error == Error::none) return;
    report_error(Near<Rota>(&space_.rota), opened.error);
    store(&stint.faulty, 1);
  }

  /// The thread of the operand that has no memory takes the arithmetic. The window may have only part of the step.
  TROUPE_INLINE void add_effort(u32 i, u32 number) const {
    const Step& step = sheet_.steps[i];
    if (is_carry(step)) return;
    const Measure& own = sheet_.measures[i];
    const float share =
        static_cast<float>(space_.stints[i].end - own.begin) / static_cast<float>(own.begin + own.tiles);
    WorkGauge& effort = space_.effort;
    const bool is_arithmetic = number == kPosition;
    u64& sum = !is_arithmetic ? effort.bytes : multiplies_in_halves(step) ? effort.half_flops : effort.flops;
    if (const auto amount = static_cast<u64>(share * (is_arithmetic ? flops_of(step) : bytes_of(step, number))))
      fetch_add(&sum, amount);
    if (is_arithmetic && own.begin == 0) fetch_add(&effort.operations, 1);
  }

  [[nodiscard]] TROUPE_INLINE Opened open(const Operand& operand) const {
    if (space_.overwrites_weight != 0) return {nullptr, 0, Error::invalid_argument};
    if (operand.home == Home::none) return {nullptr, 0, Error::none};
    if (operand.home == Home::temporary) return {sitting_.memory, 0, Error::none};
    const bool is_port = operand.home == Home::port;
    if (is_port && !sitting_.is_direct(operand.index)) return {sitting_.staging(operand.index, 0), 0, Error::none};
    const Extent extent = is_port ? sitting_.seats->envelope.extent(operand.index) : sitting_.weight(operand.index);
    return open_extent(*sitting_.world, sitting_.worker, extent, size_of(operand.dtype));
  }

  [[nodiscard]] TROUPE_INLINE Waits waits_for(u32 group, u32 steps) const {
    return {static_cast<u16>(group * kGroup), static_cast<u16>(steps & ~space_.roles[group].only_ours)};
  }

  /// A step that waits for one of its group comes after the group before, as that one does.
  TROUPE_INLINE void link(u32 i) const {
    const u32 group = i / kGroup;
    const Roles& roles = space_.roles[group];
    if ((roles.ours >> i % kGroup & 1) == 0) return;
    const u32 named = sheet_.steps[i].waits & roles.counted;
    space_.stints[i].waits =
        named != 0 || group == 0 ? waits_for(group, named) : waits_for(group - 1, space_.roles[group - 1].counted);
    u32 place = count_bits(roles.ours & low_bits(i % kGroup));
    TROUPE_ROLLED
    for (u32 earlier = 0; earlier < group; ++earlier) place += count_bits(space_.roles[earlier].ours);
    space_.ours[place] = static_cast<u8>(i);
  }

  TROUPE_INLINE void sum_up() const {
    space_.our_steps = 0;
    space_.last_waits = {};
    TROUPE_ROLLED
    for (u32 group = 0; group * kGroup < space_.steps; ++group) {
      const Roles& roles = space_.roles[group];
      space_.our_steps += count_bits(roles.ours);
      if (roles.counted != 0) space_.last_waits = waits_for(group, roles.counted);
    }
    Progress progress{0, space_.from.spent, space_.base + space_.steps};
    for (u32 i = 0; i < space_.steps; ++i) {
      const Measure& own = sheet_.measures[i];
      progress.spent += own.work;
      if (space_.stints[i].end == own.begin + own.tiles) continue;
      progress = {space_.stints[i].end, Machine::kTurnWork, space_.base + i};
      break;
    }
    space_.progress = progress;
    space_.ends_turn = progress.step == sitting_.heading.steps || progress.spent >= Machine::kTurnWork;
  }

  Workspace<Machine>& space_;
  const Sitting& sitting_;
  Sheet& sheet_;
};

/// For all the gang. Schedules the window in which `space.from` lies, and opens the operands.
template <class Machine>
TROUPE_COLD void deal_window(Near<Workspace<Machine>> space) {
  const Dealing<Machine> dealing(*space.get());
  dealing.fetch();
  Machine::sync();
  dealing.measure();
  Machine::sync();
  dealing.deal();
  Machine::sync();
  dealing.bind();
  Machine::sync();
}

}  // namespace troupe::detail::tensor
