// A tensor in device memory, as a plain value for states and messages.
#pragma once

#include <troupe/actors/data/dtype.hpp>
#include <troupe/kernels/result.hpp>
#include <troupe/kernels/view.hpp>

namespace troupe {

/// The sizes of up to 8 dimensions, outermost first: `Shape{2, 3}`. A scalar has none.
class Shape {
 public:
  static constexpr std::uint32_t kMaxRank = 8;

  template <class... Sizes>
    requires(std::is_integral_v<Sizes> && ...)
  TROUPE_INLINE constexpr Shape(Sizes... sizes)  // NOLINT(*-explicit-*): so that `{2, 3}` is a shape
      : sizes_{static_cast<std::uint64_t>(sizes)...}, rank_(sizeof...(Sizes)) {
    static_assert(sizeof...(Sizes) <= kMaxRank, "A shape has at most 8 dimensions.");
  }

  /// From a row such as a vector. More than 8 sizes give `wrong_shape`.
  template <class Sizes>
  static Result<Shape> of(const Sizes& sizes) {
    if (sizes.size() > kMaxRank) return Error::wrong_shape;
    Shape shape;
    for (const auto size : sizes) shape.sizes_[shape.rank_++] = size;
    return shape;
  }

  [[nodiscard]] TROUPE_INLINE constexpr std::uint32_t rank() const { return rank_; }
  /// Not checked against the rank.
  TROUPE_INLINE constexpr std::uint64_t operator[](std::uint32_t dimension) const { return sizes_[dimension]; }
  /// A copy with another size there. Not checked either.
  [[nodiscard]] TROUPE_INLINE constexpr Shape with(std::uint32_t dimension, std::uint64_t size) const {
    Shape copy = *this;
    copy.sizes_[dimension] = size;
    return copy;
  }
  [[nodiscard]] TROUPE_INLINE constexpr std::uint64_t elements() const {
    std::uint64_t product = 1;
    for (std::uint32_t i = 0; i < kMaxRank; ++i) product *= i < rank_ ? sizes_[i] : 1;
    return product;
  }
  TROUPE_INLINE constexpr bool operator==(const Shape& other) const {
    bool same = rank_ == other.rank_;
    for (std::uint32_t i = 0; i < kMaxRank; ++i) same = same && sizes_[i] == other.sizes_[i];
    return same;
  }

 private:
  std::uint64_t sizes_[kMaxRank];
  std::uint32_t rank_;
};

namespace detail {

TROUPE_INLINE constexpr Shape dense_strides(const Shape& shape) {
  Shape strides = shape;
  u64 stride = 1;
  for (u32 i = shape.rank(); i-- != 0; stride *= shape[i]) strides = strides.with(i, stride);
  return strides;
}

/// How many elements lie between a tensor's first and its last, with those two.
TROUPE_INLINE constexpr u64 reach_of(const Shape& shape, const Shape& strides) {
  u64 reach = 1;
  for (u32 i = 0; i < shape.rank(); ++i) reach += (shape[i] - 1) * strides[i];
  return shape.elements() == 0 ? 0 : reach;
}

/// Memory outside the arena is named by a buffer that records its address, and by offsets that start here. All but the
/// tensor actor take such an extent to be out of range.
inline constexpr u64 kForeignOffset = u64{1} << 62;

TROUPE_INLINE constexpr bool is_foreign(const Extent& extent) { return extent.offset >> 62 == 1; }

}  // namespace detail

/// Elements in part of a buffer. Like a view, it owns nothing.
class Tensor {
 public:
  Tensor() = default;
  /// In row-major order. Whatever uses the tensor checks that the view has the size that the rest calls for.
  TROUPE_INLINE Tensor(View<std::byte> bytes, DType dtype, const Shape& shape)
      : Tensor(bytes, dtype, shape, detail::dense_strides(shape)) {}
  /// With strides, in elements. The view reaches from the first element to the last.
  TROUPE_INLINE Tensor(View<std::byte> bytes, DType dtype, const Shape& shape, const Shape& strides)
      : bytes_(bytes), shape_(shape), strides_(strides), dtype_(dtype) {}

  [[nodiscard]] TROUPE_INLINE DType dtype() const { return dtype_; }
  [[nodiscard]] TROUPE_INLINE const Shape& shape() const { return shape_; }
  [[nodiscard]] TROUPE_INLINE const Shape& strides() const { return strides_; }
  /// Whether the elements are in row-major order, with no gaps.
  [[nodiscard]] TROUPE_INLINE bool is_dense() const {
    const Shape dense = detail::dense_strides(shape_);
    bool same = true;
    for (std::uint32_t i = 0; i < shape_.rank(); ++i) same = same && (shape_[i] == 1 || strides_[i] == dense[i]);
    return same || shape_.elements() == 0;
  }
  /// The memory as a row of `T`, whatever the dtype. If it is not a whole number of aligned `T`, using the result gives
  /// `out_of_range`.
  template <class T = std::byte>
  [[nodiscard]] TROUPE_INLINE View<T> view() const {
    const detail::Extent extent = detail::Access::inner(bytes_);
    const bool fits = extent.bytes % sizeof(T) == 0 && extent.offset % alignof(T) == 0;
    return detail::Access::make<View<T>>(fits ? extent : detail::Extent{extent.buffer, ~detail::u64{0}, 0});
  }

  /// These two share the tensor's memory. A negative axis counts from the last. If an argument is outside the shape, or
  /// the elements are narrower than a byte, using the result gives `out_of_range`.
  [[nodiscard]] TROUPE_INLINE Tensor slice(int axis, std::uint64_t first, std::uint64_t count) const {
    const std::uint32_t at = place_of(axis);
    if (!has_axis(at) || first > shape_[at] || count > shape_[at] - first) return outside();
    const Shape shape = shape_.with(at, count);
    const std::uint64_t size = bits_of(dtype_) / 8;
    const std::uint64_t reach = detail::reach_of(shape, strides_);
    return {bytes_.subview(reach == 0 ? 0 : first * strides_[at] * size, reach * size), dtype_, shape, strides_};
  }
  [[nodiscard]] TROUPE_INLINE Tensor transposed(int a = -2, int b = -1) const {
    const std::uint32_t i = place_of(a);
    const std::uint32_t j = place_of(b);
    if (!has_axis(i) || !has_axis(j)) return outside();
    return {bytes_, dtype_, shape_.with(i, shape_[j]).with(j, shape_[i]),
            strides_.with(i, strides_[j]).with(j, strides_[i])};
  }

 private:
  [[nodiscard]] TROUPE_INLINE std::uint32_t place_of(int axis) const {
    return static_cast<std::uint32_t>(axis) + (axis < 0 ? shape_.rank() : 0);
  }
  [[nodiscard]] TROUPE_INLINE bool has_axis(std::uint32_t axis) const {
    return axis < shape_.rank() && bits_of(dtype_) % 8 == 0;
  }
  [[nodiscard]] TROUPE_INLINE Tensor outside() const { return {bytes_.subview(bytes_.size(), 1), dtype_, shape_}; }

  View<std::byte> bytes_;
  Shape shape_;
  Shape strides_;
  DType dtype_ = DType::u8;
};

}  // namespace troupe
