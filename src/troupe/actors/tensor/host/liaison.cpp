#include <troupe/actors/tensor/host/liaison.hpp>

#include <spdlog/fmt/fmt.h>

namespace troupe::detail::tensor {
namespace {

unsigned share_of(const Setup& setup) {
  const Hub& hub = *setup.hub;
  if (setup.options.processors != 0 || hub.traits.shares_host_cores) return setup.options.processors;
  const unsigned others = 3 * hub.traits.default_blocks;
  return hub.device.processors > others ? hub.device.processors - others : 0;
}

/// By a reply cell, which the worker fills exactly once even for a request that it keeps.
template <class M>
Outcome ask_worker(Hub& hub, Ref<NativeWorker> worker, const M& message) {
  auto letter = letter_to<Kind::ask>(worker, message);
  // Waking a thread would add a tenth to the time of a small model.
  const Duration spin_time = hub.traits.shares_host_cores ? kSpinTime : std::chrono::milliseconds(2);
  Outcome outcome;
  ask(hub, letter.parts, ReplyBy::cell, std::nullopt, outcome, spin_time);
  return outcome;
}

}  // namespace

Liaison::Liaison(const Setup& setup)
    : hub_(setup.hub), resident_(hub_, hub_->start_pool(*setup.image, {.processors = share_of(setup)}), 1) {}

BufferId Liaison::allocate_buffer(u64 bytes, bool for_worker) {
  const Outcome outcome = ask_worker(*hub_, worker(), Allocate{bytes, for_worker});
  if (outcome.error != Error::none) {
    fail(outcome.error,
         fmt::format("allocating {} bytes for {}", bytes,
                     for_worker ? "a program, whose temporaries grow with max_batch and max_length" : "a tensor"));
  }
  return from_words<BufferId>(outcome.words.data());
}

Extent Liaison::allocate(u64 bytes) {
  // A large buffer starts a page, after its header. CUDA's libraries like 256 bytes.
  const u64 padding = bytes > kSmallBytes ? 256 - sizeof(BufferHeader) : 0;
  return {allocate_buffer(padding + bytes, false), padding, bytes};
}

BufferId Liaison::deposit(std::span<const std::byte> contents, u64 bytes, bool confirm) {
  Fill fill{allocate_buffer(round_up<u64>(bytes, sizeof(u64)), true), 0, 0, {}};
  const Ref<NativeWorker> to = worker();
  Error error = Error::none;
  while (!contents.empty() && error == Error::none) {
    const std::size_t size = std::min(contents.size(), sizeof fill.words);
    std::memcpy(fill.words, contents.data(), size);
    fill.count = static_cast<u32>(divide_up(size, sizeof(u64)));
    contents = contents.subspan(size);
    error = confirm && contents.empty() ? ask_worker(*hub_, to, fill).error
                                        : send(*hub_, letter_to<Kind::tell>(to, fill).parts);
    fill.offset += fill.count;
  }
  if (error == Error::none) return fill.buffer;
  abandon(fill.buffer);
  fail(error, "sending a program to the tensor actor");
}

Error Liaison::release(BufferId buffer) { return ask_worker(*hub_, worker(), Release{buffer}).error; }

void Liaison::abandon(BufferId buffer) { send_or_queue(*hub_, letter_to<Kind::tell>(worker(), Release{buffer}).parts); }

void Liaison::catch_up() {
  if (const Error error = release({}); error != Error::stale_view) fail(error, "waiting for the tensor actor");
}

Error Liaison::rebind(const Program& program, std::span<const Extent> weights) {
  const BufferId table = deposit(std::as_bytes(weights), weights.size_bytes(), false);
  return ask_worker(*hub_, worker(), Rebind{memory_of(program), table}).error;
}

Program Liaison::install(const Plan& plan, bool confirm) {
  const BufferId memory = deposit(image_of(plan), plan.heading.memory_bytes, confirm);
  return Access::make<Program>(ProgramHandle{Access::inner(worker()), memory});
}

Error Liaison::try_run(const Program& program, const Envelope& envelope, Output& output) const {
  if (!program) return Error::stale_view;
  const Outcome outcome =
      ask_worker(*hub_, Access::make<Ref<NativeWorker>>(Access::inner(program).actor), Work{envelope});
  output = from_words<Output>(outcome.words.data());
  if (outcome.error == Error::out_of_memory) {
    if (const std::string cause = hub_->arena.backend().take_shortage(); !cause.empty()) fail(outcome.error, cause);
  }
  return outcome.error;
}

BufferId Liaison::memory_of(const Program& program) {
  const ProgramHandle handle = Access::inner(program);
  if (handle.actor.bits != Access::inner(worker()).bits)
    fail(Error::stale_view, "the program is empty, or another Compute's");
  return handle.memory;
}

Heading Liaison::heading_of(const Program& program) {
  check(hub_->failure(), "reading a program");
  Heading heading{};
  hub_->arena.read({Access::inner(program).memory, 0, sizeof heading}, std::as_writable_bytes(std::span(&heading, 1)));
  return heading;
}

std::vector<Given> Liaison::ports_of(const Program& program) {
  const Heading heading = heading_of(program);
  std::vector<Given> ports(heading.ports);
  hub_->arena.read({Access::inner(program).memory, heading.notes_at(), ports.size() * sizeof(Given)},
                   std::as_writable_bytes(std::span(ports)));
  return ports;
}

std::vector<Weight> Liaison::weights_of(const Program& program) {
  const Heading heading = heading_of(program);
  std::vector<std::byte> bytes(heading.notes_at() + heading.notes_bytes - heading.weights_at());
  hub_->arena.read({memory_of(program), heading.weights_at(), bytes.size()}, bytes);
  return weights_in(heading, bytes);
}

bool Liaison::dismiss() {
  const Range<NativeWorker> stopped = resident_.dismiss();
  if (stopped.size() == 0) return true;
  // A monitor would spare the dead letter, but only actors have those.
  const Error error = ask_worker(*hub_, stopped[0], Release{}).error;
  return error == Error::no_such_actor || error == Error::shut_down;
}

}  // namespace troupe::detail::tensor
