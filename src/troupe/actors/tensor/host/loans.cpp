#include <troupe/actors/tensor/host/loans.hpp>

#include <spdlog/logger.h>

#include <troupe/actors/tensor/graph/checks.hpp>
#include <troupe/core/log.hpp>

namespace troupe::detail::tensor {

Loans::~Loans() {
  if (entries_.empty() || liaison_.dismiss()) return;
  logger()->warn("the tensor actor may still be at work, so {} borrowed tensors are not given back", entries_.size());
  for (const auto& [name, entry] : entries_) entry->give_back = nullptr;
}

Tensor Loans::borrow(std::byte* address, DType dtype, const Shape& shape, const Shape& strides,
                     std::function<void()> give_back) {
  const u64 bytes = bytes_spanned("borrow", dtype, shape, strides);
  if (bytes != 0 && (address == nullptr || reinterpret_cast<u64>(address) % size_of(dtype) != 0)) {
    fail(Error::invalid_argument,
         "borrow of " + describe(dtype, shape) + ": the address is null, or not aligned to an element");
  }
  if (bytes != 0) check_device_memory(liaison_.hub().device, address, bytes);
  const Loan loan{liaison_.hub().arena.world().incarnation, reinterpret_cast<u64>(address), bytes};
  const BufferId record = liaison_.deposit(std::as_bytes(std::span(&loan, 1)), sizeof loan, true);
  const std::scoped_lock lock(mutex_);
  Entry& entry = *(entries_[record.name()] = std::make_shared<Entry>());
  entry.address = address;
  entry.give_back = std::move(give_back);
  return {Access::make<View<std::byte>>(Extent{record, kForeignOffset, bytes}), dtype, shape, strides};
}

Error Loans::release(BufferId buffer) {
  const Error error = liaison_.release(buffer);
  // After a release that timed out, the next finds the record gone.
  if (error != Error::none && error != Error::stale_view) return error;
  std::unique_lock lock(mutex_);
  const auto ended = entries_.extract(buffer.name());
  lock.unlock();
  return ended ? Error::none : error;
}

std::shared_ptr<Loans::Entry> Loans::find(const Extent& extent) {
  const std::scoped_lock lock(mutex_);
  const auto found = entries_.find(extent.buffer.name());
  if (found == entries_.end())
    fail(Error::stale_view, "the borrowed tensor has been given back, or is another Compute's");
  return found->second;
}

std::byte* Loans::address_of(const Extent& extent) {
  if (is_foreign(extent)) return find(extent)->address + (extent.offset - kForeignOffset);
  return liaison_.hub().arena.backend().arena() + data_offset(extent.buffer.granule) + extent.offset;
}

std::shared_ptr<void> Loans::hold(const Extent& extent) { return is_foreign(extent) ? find(extent) : nullptr; }

}  // namespace troupe::detail::tensor
