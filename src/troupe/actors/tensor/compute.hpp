// The tensor actor as the host holds it.
#pragma once

#include <troupe/actors/tensor/expr.hpp>
#include <troupe/actors/tensor/program.hpp>
#include <troupe/core/runtime.hpp>

struct DLManagedTensor;

namespace troupe {

template <>
inline constexpr std::string_view detail::kNamedKind<Program> = "Program";

namespace detail::tensor {
class Office;
struct Setup;

/// An argument of a run, for the text of an error.
struct Given {
  DType dtype;
  Shape shape;
};
}  // namespace detail::tensor

struct ComputeOptions {
  /// The share of its pool. Zero means, on a GPU, all but three default shares, and on the CPU the default.
  /// WebGPU ignores it.
  unsigned processors = 0;
  /// On Hopper, multiply as other cards do, without TMA and `wgmma`.
  bool portable_matmul = false;
  /// The host memory in which `read` keeps its copies.
  std::size_t read_cache_bytes = std::size_t{64} << 20;
};

struct ProgramOptions {
  /// The largest size that `kVarying` may have. The smallest is 1, or the `k` of a `top_k` along it.
  std::uint64_t max_length = 0;
  /// How many requests may run together, from 1 to 64. Each has its own temporaries, and above 1 room for its
  /// arguments.
  unsigned max_batch = 16;
};

struct ProgramInfo {
  std::size_t steps = 0;         ///< After fusion.
  std::size_t memory_bytes = 0;  ///< Its own, without the weights.
};

struct SwapOptions {
  /// Frees the buffers of the old weights, each once no program of this `Compute` uses it.
  bool free_old = true;
};

struct ComputeStats {
  std::uint64_t bytes_read = 0;    ///< That `read` has copied from the device.
  std::uint64_t reads_spared = 0;  ///< Calls of `read` that its copy has served.
};

/// A `cudaStream_t` of the application's; null is the default stream. The CPU back end ignores it.
struct Stream {
  void* handle = nullptr;
};

/// Starts a pool that computes with tensors. Any thread may call it, except from a handler, and it throws
/// `troupe::Exception`. Calls wait for their work, at most for `Options::timeout`. To restore a checkpoint, make it
/// where that pool's `start` would come. The pool lasts as long as the runtime, so make one and keep it.
class Compute {
 public:
  explicit Compute(Runtime& runtime, const ComputeOptions& options = {});
  Compute(const Compute&) = delete;
  Compute(Compute&&) = delete;
  Compute& operator=(const Compute&) = delete;
  Compute& operator=(Compute&&) = delete;
  /// Fails the requests that are open, frees the programs, and gives borrowed memory back. Other tensors stay.
  ~Compute();

  /// A new tensor with those elements. Floats are rounded to F16 or BF16 if that is the dtype; other data is copied.
  template <class Data>
  [[nodiscard]] Tensor upload(const Data& data, DType dtype, const Shape& shape) {
    const std::span elements(data);
    using T = typename decltype(elements)::value_type;
    return upload_bytes(std::as_bytes(elements), detail::tensor::dtype_for<T>(), dtype, shape);
  }
  /// The elements in row-major order. F16 and BF16 can be read as floats. If the tensor has not changed since it was
  /// last read, which the device checks by a 64-bit hash, they come from the copy of that time.
  template <class T = float>
  [[nodiscard]] std::vector<T> read(const Tensor& tensor) {
    static_assert(std::is_trivially_copyable_v<T> && !std::is_same_v<T, bool>, "Read booleans as std::byte.");
    std::vector<T> elements(bytes_to_read(tensor, detail::tensor::dtype_for<T>(), sizeof(T)) / sizeof(T));
    read_bytes(tensor, detail::tensor::dtype_for<T>(), std::as_writable_bytes(std::span(elements)));
    return elements;
  }
  /// Frees the tensor's whole buffer, or gives borrowed memory back, after the requests that have reached the actor.
  void free(const Tensor& tensor);

  /// Computes an expression that has no `input`, into a new dense tensor.
  [[nodiscard]] Tensor evaluate(const Expr& expr);
  /// The same into a tensor of its shape and dtype, which the expression may use.
  void evaluate(const Expr& expr, const Tensor& into);

  /// Plans a program with up to 6 inputs and outputs, and up to 16,384 steps. It uses its tensors, and copies none.
  /// Of an input or output, only the outermost size may be `kVarying`.
  [[nodiscard]] Program record(const std::vector<Expr>& inputs, const std::vector<Expr>& outputs,
                               const ProgramOptions& options = {});
  /// As asking `Run(program, arguments...)`, but sooner, and an error shows the arguments.
  template <class... Arguments>
  Output run(const Program& program, const Arguments&... arguments) {
    Output output;
    const Error error = try_run(program, Run(program, arguments...), output);
    if (error != Error::none) explain(error, program, {given(arguments)...});
    return output;
  }
  /// The same for a program whose last output, of up to 64 KiB, is to go to the host. The pool writes it across the
  /// link, which is far sooner than reading a tensor. It takes 24 bytes of the message. After an error `result` is
  /// unchanged.
  template <class T, std::size_t kSize, class... Arguments>
  void run_into(std::span<T, kSize> result, const Program& program, const Arguments&... arguments) {
    static_assert(std::is_trivially_copyable_v<T> && !std::is_const_v<T>, "The result must be plain and writable.");
    const Run run(program, arguments..., View<T>());
    const Error error = try_run_into(program, run, std::as_writable_bytes(std::span<T>(result)));
    if (error != Error::none) explain(error, program, {given(arguments)..., given(result)});
  }
  /// Replaces every `weight` of a program, between two requests, by the tensor of its name, which has the same dtype,
  /// shape and strides. After any error but `timed_out` the old ones serve on.
  void swap(const Program& program, const std::map<std::string, Tensor>& weights, const SwapOptions& options = {});
  /// What planning has made of it. The figures may differ between back ends and releases.
  [[nodiscard]] ProgramInfo info(const Program& program);
  /// After the requests that have reached the actor. The weights stay, but for those that a swap has given up.
  void free(const Program& program);

  /// A tensor in the application's device memory, which must last until `free` returns, once the work that the stream
  /// has now is done. Only this `Compute` can use it, and a checkpoint brings it back stale. Requests do not notice if
  /// it overlaps another tensor.
  [[nodiscard]] Tensor borrow(void* address, DType dtype, const Shape& shape, Stream stream = {});
  /// The same, with its strides. Unless it throws, it takes over the call of the deleter.
  [[nodiscard]] Tensor from_dlpack(DLManagedTensor* managed, Stream stream = {});
  /// Waits for the work that a stream has now, such as writes to a tensor.
  void wait(Stream stream);
  /// The device's address of the first element. It is valid until the tensor is freed.
  [[nodiscard]] void* address_of(const Tensor& tensor);
  /// The memory stays until the deleter is called, even if the tensor is freed or the runtime ends before.
  [[nodiscard]] DLManagedTensor* to_dlpack(const Tensor& tensor);

  /// Since this object was made.
  [[nodiscard]] ComputeStats stats() const;

 private:
  friend detail::Access;
  explicit Compute(const detail::tensor::Setup& setup);

  static detail::tensor::Given given(const Tensor& tensor) { return {tensor.dtype(), tensor.shape()}; }
  template <class T>
  static detail::tensor::Given given(const View<T>& view) {
    return {detail::tensor::dtype_for<std::remove_const_t<T>>(), {view.size()}};
  }
  template <class T>
  static detail::tensor::Given given(const T& data) {
    if constexpr (std::is_arithmetic_v<T>) {
      return {detail::tensor::dtype_for<T>(), {}};
    } else {
      return {detail::tensor::dtype_for<std::ranges::range_value_t<T>>(), {std::size(data)}};
    }
  }

  Tensor upload_bytes(std::span<const std::byte> data, DType given, DType dtype, const Shape& shape);
  static std::size_t bytes_to_read(const Tensor& tensor, DType as, std::size_t unit);
  void read_bytes(const Tensor& tensor, DType as, std::span<std::byte> to);
  Error try_run(const Program& program, const Run& run, Output& output);
  Error try_run_into(const Program& program, const Run& run, std::span<std::byte> result);
  [[noreturn]] void explain(Error error, const Program& program,
                            std::initializer_list<detail::tensor::Given> arguments);

  std::unique_ptr<detail::tensor::Office> office_;
};

}  // namespace troupe
