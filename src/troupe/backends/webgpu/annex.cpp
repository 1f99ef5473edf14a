#include <troupe/backends/webgpu/annex.hpp>

#include <troupe/core/error.hpp>
#include <troupe/core/patience.hpp>
#include <troupe/core/system.hpp>

namespace troupe::detail::webgpu {

Annex::Annex(const Device& device, std::byte* arena, u64 arena_bytes)
    : card(device),
      segments(card, arena_bytes, options_of(device).binding_bytes, counts_),
      queue(card, pipelines, device, counts_),
      arena_(arena),
      has_clock_(device.features.at("timestamp_query")),
      is_software_(device.features.at("software")) {}

std::unique_lock<std::recursive_mutex> Annex::take_turn() {
  ++waiting_;
  std::unique_lock turn(turn_);
  --waiting_;
  return turn;
}

std::unique_lock<std::recursive_mutex> Annex::take_turn_last() {
  for (Patience patience(std::chrono::milliseconds(2)); waiting_ != 0 && patience.wait();) {
  }
  return take_turn();
}

Annex::Stretches Annex::only_there(Stretch stretch) const {
  const std::scoped_lock lock(record_);
  return only_there_ & stretch;
}

/// For the holder of the record.
Annex::Stretches Annex::being_written(Stretch stretch) const {
  Stretches found;
  for (const auto& [part, writers] : writers_& stretch) found += part;
  return found;
}

void Annex::bring_back(u64 offset, u64 bytes) {
  const Stretch wanted(offset, offset + bytes);
  if (only_there(wanted).empty()) return;
  const auto turn = take_turn();
  for (const Stretch part : only_there(wanted)) {
    segments.each_part(part.lower(), length(part), [&](WGPUBuffer buffer, u64 at, u64 home, u64 size) {
      queue.read_back(buffer, at, {arena_ + home, size});
    });
    const std::scoped_lock lock(record_);
    only_there_ -= part;
    on_both_ += Stretches(part) - being_written(part);
  }
}

Error Annex::fetch(u64 offset, u64 bytes) {
  return error_of([&] { bring_back(offset, bytes); });
}

void Annex::discard(u64 offset, u64 bytes) {
  // Another thread may be reading them back as part of a wider view, which must land before the caller's writes.
  const auto turn =
      only_there({offset, offset + bytes}).empty() ? std::unique_lock<std::recursive_mutex>() : take_turn();
  forget(offset, bytes);
}

void Annex::forget(u64 offset, u64 bytes) {
  const std::scoped_lock lock(record_);
  on_both_ -= Stretch(offset, offset + bytes);
  only_there_ -= Stretch(offset, offset + bytes);
}

void Annex::begin_writing(u64 offset, u64 bytes) {
  const std::scoped_lock lock(record_);
  writers_.add({Stretch(offset, offset + bytes), 1});
  on_both_ -= Stretch(offset, offset + bytes);
}

void Annex::end_writing(u64 offset, u64 bytes) {
  const std::scoped_lock lock(record_);
  writers_.add({Stretch(offset, offset + bytes), -1});
}

void Annex::supply(u64 offset, u64 bytes) {
  const Stretch wanted(offset, offset + bytes);
  std::unique_lock lock(record_);
  if (contains(on_both_, wanted) || contains(only_there_, wanted)) return;
  const Stretches missing = Stretches(wanted) - (on_both_ & wanted) - (only_there_ & wanted);
  // Before the copy, so that a writer who begins during it has the last word.
  on_both_ += missing - being_written(wanted);
  lock.unlock();
  try {
    for (const Stretch part : missing) {
      // Uploads are of whole words, so the host must have the rest of the first and the last.
      const u64 first = part.lower() / 4 * 4;
      const u64 end = round_up<u64>(part.upper(), 4);
      bring_back(first, part.lower() - first);
      bring_back(part.upper(), end - part.upper());
      segments.each_part(first, end - first, [&](WGPUBuffer buffer, u64 at, u64 home, u64 size) {
        queue.upload(buffer, at, {arena_ + home, size});
      });
    }
  } catch (const Exception&) {
    lock.lock();
    on_both_ -= missing;
    throw;
  }
}

void Annex::cede(u64 offset, u64 bytes) {
  segments.each_part(offset, bytes, [](WGPUBuffer, u64, u64, u64) {});  // A readback must find them.
  const std::scoped_lock lock(record_);
  on_both_ -= Stretch(offset, offset + bytes);
  only_there_ += Stretch(offset, offset + bytes);
}

Error Annex::send(u64 offset, u64 bytes) {
  const auto turn = take_turn();
  return error_of([&] {
    supply(offset, bytes);
    std::unique_lock lock(record_);
    const Stretches sent = on_both_ & Stretch(offset, offset + bytes);
    on_both_ -= sent;
    only_there_ += sent;
    lock.unlock();
    for (const Stretch part : sent) give_back_pages({arena_ + part.lower(), length(part)});
  });
}

DispatchFigures Annex::figures() const {
  return {.submissions = counts_.submissions,
          .dispatches = counts_.dispatches,
          .bytes_uploaded = counts_.bytes_uploaded,
          .bytes_read_back = counts_.bytes_read_back,
          .pipeline_hits = counts_.pipeline_hits,
          .pipeline_misses = counts_.pipeline_misses,
          .device_time = has_clock_ ? std::optional(Duration(counts_.device_ns.load())) : std::nullopt,
          .segments = counts_.segments,
          .memory_bytes = counts_.memory_bytes,
          .memory_limit = segments.limit()};
}

}  // namespace troupe::detail::webgpu
