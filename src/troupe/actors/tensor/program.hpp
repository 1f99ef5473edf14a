// Recorded programs, and the message with which any actor, or the host, runs one.
#pragma once

#include <troupe/actors/tensor/envelope.hpp>
#include <troupe/kernels/ref.hpp>

namespace troupe {

struct TensorActor;

namespace detail::tensor {

struct ProgramHandle {
  Address actor;
  BufferId memory;
};

}  // namespace detail::tensor

/// What `Compute::record` has made. It is a plain value; once the program is freed, running it gives `stale_view`.
class Program {
 public:
  Program() = default;
  /// False for the empty `Program`. It does not tell whether the program still exists.
  TROUPE_INLINE explicit operator bool() const { return inner_.actor.bits != 0; }
  /// Where to send `Run`.
  [[nodiscard]] TROUPE_INLINE Ref<TensorActor> actor() const {
    return detail::Access::make<Ref<TensorActor>>(inner_.actor);
  }

 private:
  friend detail::Access;
  TROUPE_INLINE explicit Program(const detail::tensor::ProgramHandle& handle) : inner_(handle) {}
  detail::tensor::ProgramHandle inner_;
};

/// Runs a program. The arguments are its inputs and then its outputs, each a dense `Tensor` or a `View`, which must be
/// left alone until the reply. An input may also be a number, an array or a container, which travels in the message.
/// The last output may be left out, and then travels in the reply.
///
/// The errors are `wrong_shape`, `wrong_dtype`, `limit_reached` if what is to travel does not fit, `invalid_argument`
/// for other wrong arguments or an output that overlaps another argument or a tensor of the program's, `stale_view`,
/// and `out_of_range` for a view or an index. After the last two the outputs may hold anything.
class Run {
 public:
  /// The room in the message. A view takes 24 bytes of it and a tensor 32, and data is rounded up to 8.
  static constexpr std::size_t kMaxBytes = detail::tensor::kEnvelopeBytes;

  template <class... Arguments>
  TROUPE_INLINE explicit Run(const Program& program, const Arguments&... arguments) {
    static_assert(sizeof...(Arguments) <= detail::tensor::kPorts, "A program has at most 6 inputs and outputs.");
    inner_.program = detail::Access::inner(program).memory;
    (inner_.add(arguments), ...);
  }

 private:
  friend detail::Access;
  detail::tensor::Envelope inner_{};
};

/// The reply to `Run`.
class Output {
 public:
  static constexpr std::size_t kMaxBytes = detail::tensor::kOutputBytes;

  /// The size of the output that was left out, or 0.
  [[nodiscard]] TROUPE_INLINE std::size_t size_bytes() const { return bytes_; }
  /// An element of it, whose dtype `T` stands for; zero past the end.
  template <class T = float>
  [[nodiscard]] TROUPE_INLINE T at(std::size_t index) const {
    T value{};
    if (index < bytes_ / sizeof(T)) memcpy(&value, data_ + index * sizeof(T), sizeof(T));
    return value;
  }
  /// How many requests ran together, with this one.
  [[nodiscard]] TROUPE_INLINE std::uint32_t batch() const { return batch_; }

 private:
  // `answer_seat` writes these as words.
  std::uint32_t bytes_ = 0;
  std::uint32_t batch_ = 0;
  std::byte data_[kMaxBytes]{};
};

/// The tensor actor as its senders see it. A request sees what those that reached it earlier have written.
struct TensorActor {
  using Accepts = Messages<Run>;

  TROUPE_FN void on(Run, Request<Output>);
};

}  // namespace troupe
