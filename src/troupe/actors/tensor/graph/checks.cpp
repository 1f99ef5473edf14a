#include <troupe/actors/tensor/graph/checks.hpp>

#include <spdlog/fmt/fmt.h>

#include <troupe/actors/data/convert.hpp>
#include <troupe/actors/tensor/envelope.hpp>
#include <troupe/core/error.hpp>

namespace troupe::detail::tensor {

Sizes sizes_of(const Shape& shape) {
  Sizes sizes(shape.rank());
  for (u32 i = 0; i < shape.rank(); ++i) sizes[i] = shape[i];
  return sizes;
}

std::string describe(DType dtype, const Shape& shape) {
  std::vector<std::string> sizes;
  for (const u64 size : sizes_of(shape)) sizes.push_back(size == kVarying ? "varying" : std::to_string(size));
  const char* name = dtype == kAnyHalf ? "16 bits" : dtype == kAnyDType ? "untyped" : name_of(dtype);
  return fmt::format("{} [{}]", name, fmt::join(sizes, ", "));
}

std::optional<u64> bulk_of(const Sizes& sizes) {
  u64 bulk = 1;
  for (const u64 size : sizes) {
    if (size == 0 || size == kVarying) continue;
    if (__builtin_mul_overflow(bulk, size, &bulk) || bulk > kMaxElements) return std::nullopt;
  }
  return bulk;
}

u64 bytes_spanned(const char* call, DType dtype, const Shape& shape, const Shape& strides) {
  const auto refuse = [&](Error error, const char* reason) {
    fail(error, fmt::format("{} of {}: {}", call, describe(dtype, shape), reason));
  };
  if (bits_of(dtype) == 0 || bits_of(dtype) % 8 != 0) refuse(Error::wrong_dtype, "the elements must be whole bytes");
  const Sizes sizes = sizes_of(shape);
  if (std::ranges::count(sizes, kVarying) != 0) refuse(Error::wrong_shape, "the sizes of a tensor cannot vary");
  if (strides.rank() != shape.rank()) refuse(Error::wrong_shape, "it needs a stride for each dimension");
  bool fits = bulk_of(sizes).has_value();
  for (u32 i = 0; fits && i < shape.rank(); ++i) fits = shape[i] <= 1 || strides[i] <= kMaxElements / (shape[i] - 1);
  if (!fits) refuse(Error::limit_reached, "it spans more than 2^48 elements");
  return reach_of(shape, strides) * (bits_of(dtype) / 8);
}

void check_tensor(const char* call, const Tensor& tensor) {
  const u64 bytes = bytes_spanned(call, tensor.dtype(), tensor.shape(), tensor.strides());
  const Extent extent = Access::inner(tensor.view());
  const auto subject = [&] { return fmt::format("{} of {}", call, describe(tensor.dtype(), tensor.shape())); };
  if (extent.offset == ~u64{0}) fail(Error::out_of_range, subject() + ", which was cut from outside its parent");
  if (bytes != 0 && extent.offset % (bits_of(tensor.dtype()) / 8) != 0) {
    fail(Error::out_of_range, subject() + ", which is not aligned to an element");
  }
  if (extent.buffer.granule == 0 && bytes != 0) fail(Error::stale_view, subject() + ", which has no memory");
  if (extent.bytes != bytes) {
    fail(Error::wrong_shape,
         fmt::format("{}: that takes {} bytes, and its view has {}", subject(), bytes, extent.bytes));
  }
}

void Use::refuse(Error error, const std::string& reason) const {
  constexpr std::size_t kShown = 8;
  std::vector<std::string> shown;
  for (const Expr& operand : operands_) {
    if (shown.size() < kShown) shown.push_back(describe(operand.dtype(), operand.shape()));
  }
  if (operands_.size() > kShown) shown.emplace_back("more");
  fail(error, fmt::format("{} of {}: {}", name_, shown.empty() ? "nothing" : fmt::to_string(fmt::join(shown, " and ")),
                          reason));
}

void Use::require(bool holds, const char* reason) const {
  if (!holds) refuse(Error::wrong_shape, reason);
}

void Use::require_one_dtype(std::size_t count) const {
  for (std::size_t i = 1; i < count; ++i) {
    if (operands_[i].dtype() != operands_[0].dtype()) refuse(Error::wrong_dtype, "the dtypes differ, so cast one");
  }
}

void Use::require_floats(std::size_t count) const {
  if (!is_cast_target(operands_[0].dtype())) refuse(Error::wrong_dtype, "it takes F32, F16 or BF16");
  require_one_dtype(count);
}

void Use::require_indices(const Expr& indices) const {
  if (indices.dtype() != DType::i32 && indices.dtype() != DType::i64)
    refuse(Error::wrong_dtype, "indices are I32 or I64");
}

u32 Use::axis(int axis) const {
  const auto rank = static_cast<int>(operands_[0].shape().rank());
  if (axis < -rank || axis >= rank) refuse(Error::wrong_shape, fmt::format("it has no axis {}", axis));
  return static_cast<u32>(axis < 0 ? axis + rank : axis);
}

Sizes Use::broadcast(const Sizes& a, const Sizes& b) const {
  if (a.size() < b.size()) return broadcast(b, a);
  Sizes sizes = a;
  for (std::size_t i = 0; i < b.size(); ++i) {
    u64& size = sizes[a.size() - b.size() + i];
    require(size == b[i] || size == 1 || b[i] == 1, "they do not broadcast");
    if (size == 1) size = b[i];
  }
  return sizes;
}

Shape Use::shape(const Sizes& sizes) const {
  require(sizes.size() <= Shape::kMaxRank, "the result would have more than 8 dimensions");
  return *Shape::of(sizes);
}

}  // namespace troupe::detail::tensor
