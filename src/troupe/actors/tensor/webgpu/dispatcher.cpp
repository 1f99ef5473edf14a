// The tensor actor on WebGPU. It is the worker of the other back ends on one host thread, whose steps are dispatches.
#include <spdlog/logger.h>

#include <troupe/actors/tensor/cpu/solo.hpp>
#include <troupe/actors/tensor/pool/worker.hpp>
#include <troupe/actors/tensor/variants.hpp>
#include <troupe/actors/tensor/webgpu/cutter.hpp>
#include <troupe/actors/tensor/webgpu/slabs.hpp>
#include <troupe/core/error.hpp>
#include <troupe/core/log.hpp>
#include <troupe/core/type_info.hpp>
#include <troupe/kernels/serve.hpp>

namespace troupe::detail::tensor {

struct Dispatcher : Solo {
  static constexpr u64 kTurnWork = 4 * Slabs::kWork;
  static constexpr u64 kRoundWork = 1 << 16;
  /// For `Slabs`. The worker's thread sets it for its adapter.
  static inline thread_local u64 weight = 1;
};
static_assert((Workspace<Dispatcher>::kWindow + 1) * Dispatcher::kTurnWork <= ~0U, "A window's work has 32 bits.");

inline webgpu::Annex& annex_of(const Workspace<Dispatcher>& space) {
  return static_cast<webgpu::Annex&>(*space.sitting.world->mirror);
}

/// One window's use of the GPU.
class Session {
 public:
  explicit Session(Workspace<Dispatcher>& space)
      : sitting_(space.sitting),
        effort_(space.effort),
        arena_(sitting_.world->arena),
        annex_(annex_of(space)),
        turn_(annex_.take_turn_last()) {
    effort_ = {0, 0, 0, 0, short_now()};  // What was dealt may not all be done.
  }

  void run(const Job& job) {
    if (is_carry(job.step())) return carry(job);
    if (job.step().routine == Routine::attention) return attend(job);
    const Slabs slabs(pieces_of(job.step(), places_of(job)), Dispatcher::weight);
    count(job, slabs.tiling().tiles);
    for (const Piece& piece : slabs.pieces()) {
      if (piece.routine == Routine::mark && piece.elements() >> 32 != 0) fail(Error::limit_reached, "2^32 indices");
      follows_indices_ |= piece.copies() && piece.routine != Routine::move;
      cutter_.prepare(piece);
    }
    slabs.each(job.first(), job.end(), [&](const Piece& piece) { cutter_.compute(piece); });
  }

  /// Brings back the outputs that travel in replies.
  void fetch_replies() {
    const u32 last = sitting_.heading.ports - 1;
    const auto seats = std::span(sitting_.seats, sitting_.batch);
    if (std::ranges::none_of(seats, [&](const Order& order) { return order.envelope.count == last; })) return;
    const Port& port = sitting_.heading.port[last];
    annex_.bring_back(port.staging + offset_of(sitting_.memory),
                      (sitting_.batch - 1) * port.pitch + port.bytes_for(sitting_.length));
  }

  /// The queue's faults are not told apart by worker, so none may be left in it. True if an index was out of range.
  bool finish(bool must_wait) { return (must_wait || follows_indices_) && annex_.queue.finish() != 0; }

 private:
  [[nodiscard]] u64 offset_of(const std::byte* data) const { return static_cast<u64>(data - arena_); }

  [[nodiscard]] Places places_of(const Job& job) const {
    Places places;
    for (u32 number = 0; number < kPosition; ++number) {
      if (job.data(number) != nullptr) places[number] = offset_of(job.data(number));
    }
    return places;
  }

  void count(const Job& job, u64 tiles) {
    const Step& step = job.step();
    const double share = static_cast<double>(job.end() - job.first()) / static_cast<double>(tiles);
    effort_.operations += job.first() == 0 ? 1 : 0;
    for (u32 number = 0; number < kPosition; ++number)
      effort_.bytes += static_cast<u64>(share * bytes_of(step, number));
    (multiplies_in_halves(step) ? effort_.half_flops : effort_.flops) += static_cast<u64>(share * flops_of(step));
  }

  /// A request's first tile does all of its carrying.
  void carry(const Job& job) {
    for (u64 seat = job.first(); seat < std::min<u64>(job.end(), sitting_.batch); ++seat) {
      const Envelope& envelope = sitting_.seats[seat].envelope;
      for (u32 port = 0; port < envelope.count; ++port) {
        if (const u64 bytes = sitting_.bytes_to_carry(job.step().routine, port))
          carry(envelope, port, sitting_.staging(port, static_cast<u32>(seat)), bytes, job);
      }
    }
  }

  void carry(const Envelope& envelope, u32 port, std::byte* staging, u64 bytes, const Job& job) {
    if (!envelope.arguments[port].in_buffer()) {
      annex_.discard(offset_of(staging), round_up<u64>(bytes, 4));
      std::copy_n(envelope.payload + envelope.arguments[port].at, bytes, staging);
      return;
    }
    const World& world = *sitting_.world;
    const Opened opened =
        open_extent(world, sitting_.worker, envelope.extent(port), size_of(sitting_.heading.port[port].dtype));
    const auto release = [&](const Opened* ours) {
      if (ours->granule != 0) unpin(world, ours->granule);
    };
    const std::unique_ptr<const Opened, decltype(release)> pinned(&opened, release);
    if (opened.error != Error::none) return job.report(opened.error);
    const bool inward = port < sitting_.heading.inputs;
    const Piece piece =
        copying(offset_of(inward ? staging : opened.data), offset_of(inward ? opened.data : staging), bytes);
    cutter_.prepare(piece);
    const Slabs slabs({piece}, Dispatcher::weight);
    for (u64 tile = 0; tile < slabs.tiling().tiles; ++tile)
      slabs.each(tile, tile + 1, [&](const Piece& part) { cutter_.compute(part); });
  }

  /// Plans for WebGPU have no such step, but a checkpoint from CUDA may. The host computes it.
  void attend(const Job& job) {
    Piece piece = pieces_of(job.step(), places_of(job)).at(0);
    const u64 width = piece.sizes[piece.rank - 1];
    const u64 result_bytes = piece.reach(kResult);
    for (u32 number = 0; number <= kMask; ++number) {
      piece.sizes[piece.rank - 1] = number == kQueries || number == kKeys ? job.step().chunk : width;
      if (piece.sides[number].in == Side::In::arena) annex_.bring_back(piece.sides[number].at, piece.reach(number));
    }
    annex_.begin_writing(piece.sides[kResult].at, result_bytes);
    Solo::attend(job);
    count(job, Solo::tiling_of_attention(job.step(), 1).tiles);
    annex_.end_writing(piece.sides[kResult].at, result_bytes);
  }

  const Sitting& sitting_;
  WorkGauge& effort_;
  std::byte* arena_;
  webgpu::Annex& annex_;
  std::unique_lock<std::recursive_mutex> turn_;
  Cutter cutter_{annex_};
  bool follows_indices_ = false;
};

template <>
inline Tiling tiling_of<Dispatcher>(const Step& step, u32 blocks) {
  if (step.routine != Routine::attention) return Slabs(pieces_of(step, {}), Dispatcher::weight).tiling();
  const Tiling on_host = Solo::tiling_of_attention(step, blocks);
  return {on_host.tiles, on_host.work * (Dispatcher::kTurnWork / Solo::kTurnWork)};
}

/// The queue keeps the steps in order, so none waits for another.
template <>
inline void run_window<Dispatcher>(Workspace<Dispatcher>& space) {
  constexpr u32 kTasks = Workspace<Dispatcher>::kTasks;
  const Near<Workspace<Dispatcher>> near(&space);
  const Near<Rota> rota(&space.rota);
  Dispatcher::weight = annex_of(space).is_software() ? 1024 : 1;
  if (space.rota.runs == 1) deal_window(near);
  Session session(space);
  // Compiling pipelines can take far longer than the work that was dealt.
  const Clock::time_point enough = deadline_after(std::chrono::milliseconds(50));
  const auto attempt = [&](auto work) {
    try {
      work();
    } catch (const Exception& error) {
      logger()->error("the tensor actor: {}", particulars_of(error));
      report_error(rota, error_in(error));
    }
  };
  attempt([&] {
    for (u32 i = 0; i < space.our_steps; ++i) {
      if (i % kTasks == 0 && (space.rota.runs == 1 || space.our_steps > kTasks)) fill_tasks(near, i);
      const Job job(space.tasks[i % kTasks]);
      if (i != 0 && Clock::now() > enough) {
        space.progress = {job.first(), Dispatcher::kTurnWork, space.base + space.ours[i]};
        space.ends_turn = true;
        return;
      }
      if (!job.task().faulty) session.run(job);
    }
    if (space.progress.step == space.sitting.heading.steps) session.fetch_replies();
  });
  attempt([&] {
    if (session.finish(space.ends_turn)) report_error(rota, Error::out_of_range);
  });
  if (space.rota.runs != 1) check_pins(space);
}

const PoolImage& dispatching_pool() {
  using DispatchingPool = Pool<Worker<Dispatcher>>;
  static const PoolImage image{"troupe::detail::tensor::TensorPool", &serve<DispatchingPool>, {}, [] {
                                 return describe_pool(DispatchingPool{});
                               }};
  return image;
}

}  // namespace troupe::detail::tensor
