// How the arguments of a run lie in its message.
#pragma once

#include <troupe/actors/data/tensor.hpp>
#include <troupe/actors/tensor/ops.hpp>

namespace troupe::detail::tensor {

inline constexpr u32 kPorts = 6;
inline constexpr u32 kEnvelopeBytes = 192;
inline constexpr u32 kOutputBytes = 224;

/// Beyond the dtypes: elements that pass for any dtype of 16 bits, which C++ has no floats of, or for any at all.
inline constexpr auto kAnyHalf = static_cast<DType>(254);
inline constexpr auto kAnyDType = static_cast<DType>(255);

template <class T>
TROUPE_INLINE constexpr DType dtype_for() {
  if constexpr (std::is_same_v<T, bool>) {
    return DType::boolean;
  } else if constexpr (std::is_floating_point_v<T>) {
    return sizeof(T) == 4 ? DType::f32 : DType::f64;
  } else if constexpr (std::is_integral_v<T> && std::is_signed_v<T>) {
    return sizeof(T) == 1 ? DType::i8 : sizeof(T) == 2 ? DType::i16 : sizeof(T) == 4 ? DType::i32 : DType::i64;
  } else if constexpr (std::is_integral_v<T>) {
    return sizeof(T) == 1 ? DType::u8 : sizeof(T) == 2 ? kAnyHalf : sizeof(T) == 4 ? DType::u32 : DType::u64;
  } else {
    return kAnyDType;
  }
}

TROUPE_INLINE constexpr bool passes_for(DType given, DType wanted) {
  return given == wanted || given == kAnyDType || (given == kAnyHalf && bits_of(wanted) == 16);
}

/// A hash of what a tensor's size in bytes does not tell: its rank and its inner dimensions.
TROUPE_INLINE u64 form_of(const Shape& shape) {
  u64 hash = shape.rank();
  for (u32 i = 1; i < shape.rank(); ++i) hash += digest_of(shape[i], i);
  return hash;
}

/// An extent with this granule is mapped host memory. Its offset is the address, and its serial the world's
/// incarnation.
inline constexpr u32 kHostGranule = ~0U;

struct Argument {
  static constexpr u8 kView = 254;    ///< An extent is in the payload.
  static constexpr u8 kTensor = 255;  ///< And after it a form.

  DType dtype;
  u8 at;     ///< In the payload.
  u8 bytes;  ///< Of data in the payload, or one of those two.

  [[nodiscard]] TROUPE_INLINE bool in_buffer() const { return bytes >= kView; }
  [[nodiscard]] TROUPE_INLINE bool is_tensor() const { return bytes == kTensor; }
};

struct Envelope {
  BufferId program;
  Argument arguments[kPorts];
  u8 count;
  u8 filled;
  Error error;  ///< What the sender has found wrong.
  bool writes_to_host;
  u8 unused[2];  ///< Envelopes are compared word by word.
  alignas(8) std::byte payload[kEnvelopeBytes];

  [[nodiscard]] TROUPE_INLINE const Extent& extent(u32 port) const {
    return *reinterpret_cast<const Extent*>(payload + arguments[port].at);
  }
  [[nodiscard]] TROUPE_INLINE u64 form(u32 port) const {
    return *reinterpret_cast<const u64*>(payload + arguments[port].at + sizeof(Extent));
  }
  [[nodiscard]] TROUPE_INLINE u64 bytes(u32 port) const {
    return arguments[port].in_buffer() ? extent(port).bytes : arguments[port].bytes;
  }

  TROUPE_INLINE void add(const Tensor& tensor) {
    if (!tensor.is_dense()) error = Error::invalid_argument;
    add_extent(Access::inner(tensor.view()), tensor.dtype(), Argument::kTensor);
    const u64 hash = form_of(tensor.shape());
    append(&hash, sizeof hash);
  }
  template <class T>
  TROUPE_INLINE void add(const View<T>& view) {
    add_extent(Access::inner(view), dtype_for<std::remove_const_t<T>>(), Argument::kView);
  }
  template <class T>
  TROUPE_INLINE void add(const T& data) {
    if constexpr (requires { data.data() + data.size(); }) {
      add_data(data.data(), data.size());
    } else if constexpr (std::is_array_v<T>) {
      add_data(&data[0], std::extent_v<T>);
    } else {
      static_assert(std::is_arithmetic_v<T>, "An argument is a Tensor, a View, a number, an array or a container.");
      add_data(&data, 1);
    }
  }

  /// Makes the last argument, a view, stand for memory that the host will read.
  TROUPE_INLINE void aim_last(const Extent& extent) {
    if (!arguments[count - 1].in_buffer()) return;
    memcpy(payload + arguments[count - 1].at, &extent, sizeof extent);
    writes_to_host = true;
  }

 private:
  TROUPE_INLINE void add_extent(const Extent& extent, DType dtype, u8 kind) {
    if (extent.offset == ~u64{0}) error = Error::out_of_range;
    // Waiting requests are compared before they are admitted, so an extent must never lie past the payload.
    arguments[count++] = {dtype, filled, sizeof extent <= kEnvelopeBytes - filled ? kind : u8{0}};
    append(&extent, sizeof extent);
  }
  template <class T>
  TROUPE_INLINE void add_data(const T* data, std::size_t size) {
    static_assert(std::is_trivially_copyable_v<T>, "The elements of an argument must be trivially copyable.");
    const std::size_t bytes = size * sizeof(T);
    arguments[count++] = {dtype_for<std::remove_all_extents_t<T>>(), filled,
                          static_cast<u8>(least<std::size_t>(bytes, kEnvelopeBytes))};
    append(data, bytes);
  }
  TROUPE_INLINE void append(const void* from, std::size_t size) {
    if (size > kEnvelopeBytes - filled) {
      error = Error::limit_reached;
    } else if (size != 0) {
      memcpy(payload + filled, from, size);
      filled += round_up(size, 8);
    }
  }
};

}  // namespace troupe::detail::tensor
