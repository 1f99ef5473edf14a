// Buffers as users see them: a view names part of one, and a span is a view that a handler has opened.
#pragma once

#include <troupe/kernels/buffers.hpp>

namespace troupe {

/// Names a row of `T` in a buffer. It is a plain value that owns nothing; once the buffer is freed, using it is an
/// error.
template <class T>
class View {
 public:
  View() = default;
  /// A view for writing converts to one for reading.
  template <class U>
    requires std::is_same_v<T, const U>
  TROUPE_INLINE View(View<U> other) : inner_(detail::Access::inner(other)) {}  // NOLINT(*-explicit-*)

  /// False for the empty view. It does not tell whether the buffer still exists.
  TROUPE_INLINE explicit operator bool() const { return inner_.buffer.granule != 0; }
  [[nodiscard]] TROUPE_INLINE std::size_t size() const { return inner_.bytes / sizeof(T); }

  /// Part of this view. If it reaches past the end, using the result gives `out_of_range`.
  [[nodiscard]] TROUPE_INLINE View subview(std::size_t first, std::size_t count) const {
    if (first > size() || count > size() - first) return View({inner_.buffer, ~detail::u64{0}, 0});
    return View({inner_.buffer, inner_.offset + first * sizeof(T), count * sizeof(T)});
  }
  /// The same memory as a row of bytes.
  [[nodiscard]] TROUPE_INLINE auto bytes() const {
    return detail::Access::make<View<std::conditional_t<std::is_const_v<T>, const std::byte, std::byte>>>(inner_);
  }

 private:
  friend detail::Access;
  TROUPE_INLINE explicit View(const detail::Extent& extent) : inner_(extent) {}
  detail::Extent inner_;
};

/// An open view. Its memory is not reused while it exists, and it must not outlive the handler that opened it.
template <class T>
class [[nodiscard]] Span {
 public:
  Span(const Span&) = delete;
  Span(Span&&) = delete;
  Span& operator=(const Span&) = delete;
  Span& operator=(Span&&) = delete;
  TROUPE_INLINE ~Span() {
    if_writable([](auto& mirror, detail::u64 offset, detail::u64 bytes) { mirror.end_writing(offset, bytes); });
    if (granule_ != 0) detail::unpin(*world_, granule_);
  }

  /// False if the view could not be opened; the span is then empty.
  TROUPE_INLINE explicit operator bool() const { return error_ == Error::none; }
  [[nodiscard]] TROUPE_INLINE Error error() const { return error_; }

  [[nodiscard]] TROUPE_INLINE std::size_t size() const { return size_; }
  [[nodiscard]] TROUPE_INLINE T* data() const { return data_; }
  [[nodiscard]] TROUPE_INLINE T* begin() const { return data_; }
  [[nodiscard]] TROUPE_INLINE T* end() const { return data_ + size_; }
  /// Not checked, as with `std::span`.
  TROUPE_INLINE T& operator[](std::size_t index) const { return data_[index]; }

 private:
  friend detail::Access;
  TROUPE_INLINE Span(const detail::World* world, const detail::Extent& extent)
      : Span(world, extent, detail::pin_and_fetch(*world, extent)) {
    if (error_ == Error::none) granule_ = extent.buffer.granule;
  }
  /// For a view that someone else has pinned, with that outcome.
  TROUPE_INLINE Span(const detail::World* world, const detail::Extent& extent, Error error)
      : world_(world), error_(error) {
    if (error_ != Error::none) return;
    data_ = world->at<T>(detail::data_offset(extent.buffer.granule) + extent.offset);
    size_ = extent.bytes / sizeof(T);
    if_writable([](auto& mirror, detail::u64 offset, detail::u64 bytes) { mirror.begin_writing(offset, bytes); });
  }

  template <class Tell>
  TROUPE_INLINE void if_writable([[maybe_unused]] Tell tell) const {
    if constexpr (!std::is_const_v<T>) {
      detail::with_mirror(*world_, [&](auto& mirror) {
        if (size_ != 0) tell(mirror, reinterpret_cast<std::byte*>(data_) - world_->arena, size_ * sizeof(T));
      });
    }
  }

  const detail::World* world_;
  T* data_ = nullptr;
  std::size_t size_ = 0;
  detail::u32 granule_ = 0;  // The buffer to unpin.
  Error error_;
};

namespace detail {

/// The size of a buffer of `count` elements, or more than any arena holds if that overflows.
template <class T>
TROUPE_INLINE constexpr u64 buffer_bytes(std::size_t count) {
  static_assert(std::is_trivially_copyable_v<T>, "The elements of a buffer must be trivially copyable.");
  static_assert(alignof(T) <= sizeof(BufferHeader),
                "The elements of a buffer must not be aligned to more than 32 bytes.");
  return count > ~u64{0} / sizeof(T) ? ~u64{0} : count * sizeof(T);
}

}  // namespace detail
}  // namespace troupe
