#include <troupe/core/runtime.hpp>

#include <troupe/core/hub.hpp>

namespace troupe {
namespace {

detail::Arena& working_arena(detail::Hub& hub, const char* call) {
  detail::check(hub.failure(), call);
  return hub.arena;
}

}  // namespace

Runtime::Runtime(const Device& device, const Options& options)
    : hub_(std::make_shared<detail::Hub>(device, options)), switchboard_(&hub_->switchboard) {
  hub_->keeper.start();
}

Runtime::~Runtime() { hub_->shut_down(); }

const Device& Runtime::device() const { return hub_->device; }

Stats Runtime::stats() const {
  detail::Chore chore{};
  chore.op = detail::Chore::Op::tally;
  const detail::Tally tally = working_arena(*hub_, "stats").perform(chore).tally;
  Stats stats;
  stats.handled = tally.handled + hub_->host_actors.handled();
  stats.memory_used = hub_->arena.world().bytes - tally.free_bytes;
  for (detail::u32 reason = 0; reason < detail::kErrorRoom; ++reason) {
    const detail::u64 count = tally.dead[reason] + hub_->dead_letters[reason];
    if (count != 0) stats.dead_letters_by_reason[static_cast<Error>(reason)] = count;
    stats.dead_letters += count;
  }
  return stats;
}

void Runtime::wait_quiet(std::optional<Duration> timeout) {
  detail::check(detail::wait_quiet(*hub_, nullptr, timeout), "wait_quiet");
}

detail::LivePool* Runtime::start_pool(const detail::PoolImage& image, const PoolOptions& options) {
  return &hub_->start_pool(image, options);
}

detail::Address Runtime::add_host_actor(const boost::asio::any_io_executor& executor,
                                        std::unique_ptr<detail::HostActor> actor) {
  if (!executor) detail::fail(Error::invalid_argument, "spawn_on_host needs an executor");
  return hub_->host_actors.spawn(executor, std::move(actor));
}

detail::Extent Runtime::allocate_bytes(detail::u64 bytes) { return working_arena(*hub_, "allocate").allocate(bytes); }

void Runtime::write_bytes(const detail::Extent& extent, std::span<const std::byte> from) {
  working_arena(*hub_, "write").write(extent, from);
}

void Runtime::read_bytes(const detail::Extent& extent, std::span<std::byte> to) {
  working_arena(*hub_, "read").read(extent, to);
}

void Runtime::free_bytes(const detail::Extent& extent) { working_arena(*hub_, "free").free(extent); }

}  // namespace troupe
