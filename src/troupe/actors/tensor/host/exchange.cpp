// Sharing memory with other code: raw addresses and DLPack.
#include <dlpack/dlpack.h>
#include <spdlog/fmt/fmt.h>

#include <troupe/actors/tensor/graph/checks.hpp>
#include <troupe/actors/tensor/host/office.hpp>

namespace troupe {
namespace detail::tensor {
namespace {

// Debian 12's header is older than this code, which is part of the same ABI.
constexpr u8 kDLPackBool = 6;

constexpr std::pair<DType, u8> kDLPackCodes[] = {
    {DType::boolean, kDLPackBool}, {DType::u8, kDLUInt},    {DType::u16, kDLUInt},  {DType::u32, kDLUInt},
    {DType::u64, kDLUInt},         {DType::i8, kDLInt},     {DType::i16, kDLInt},   {DType::i32, kDLInt},
    {DType::i64, kDLInt},          {DType::f16, kDLFloat},  {DType::f32, kDLFloat}, {DType::f64, kDLFloat},
    {DType::bf16, kDLBfloat},      {DType::c64, kDLComplex}};

DLDevice dlpack_device(const Device& device) {
  return device.backend == "cuda" ? DLDevice{kDLCUDA, device.index} : DLDevice{kDLCPU, 0};
}

DType dtype_of(DLDataType type) {
  for (const auto& [dtype, code] : kDLPackCodes) {
    if (code == type.code && bits_of(dtype) == type.bits && type.lanes == 1) return dtype;
  }
  fail(Error::wrong_dtype, fmt::format("from_dlpack: troupe has no dtype of code {}, {} bits and {} lanes", type.code,
                                       type.bits, type.lanes));
}

Shape shape_from(const std::int64_t* numbers, int count) {
  const std::span all(numbers, static_cast<std::size_t>(count));
  if (std::ranges::any_of(all, [](std::int64_t number) { return number < 0; })) {
    fail(Error::wrong_shape,
         fmt::format("from_dlpack: sizes and strides must not be negative, as in [{}]", fmt::join(all, ", ")));
  }
  return *Shape::of(all);
}

void require_addresses(const Device& device, const char* call) {
  if (device.backend == "webgpu")
    fail(Error::invalid_argument, fmt::format("{}: memory has no address on WebGPU; use upload and read", call));
}

Chore pin_chore(Chore::Op op, const Extent& extent) {
  Chore chore{};
  chore.op = op;
  chore.extent = extent;
  return chore;
}

/// Keeps a tensor's memory from being reused.
class Claimed {
 public:
  Claimed(Office& office, const Tensor& tensor, const char* call)
      : hub_(office.liaison.hub().shared_from_this()),
        extent_(Access::inner(tensor.view())),
        loan_(office.loans.hold(extent_)) {
    check(hub_->failure(), call);
    if (!loan_) check(hub_->arena.perform(pin_chore(Chore::Op::pin, extent_)).error, call);
  }
  Claimed(const Claimed&) = delete;
  Claimed& operator=(const Claimed&) = delete;
  ~Claimed() {
    try {
      if (!loan_ && hub_->failure() == Error::none) hub_->arena.perform(pin_chore(Chore::Op::unpin, extent_));
    } catch (const Exception&) {  // NOLINT(bugprone-empty-catch): the device is lost, and the pin with it
    }
  }

 private:
  std::shared_ptr<Hub> hub_;
  Extent extent_;
  std::shared_ptr<void> loan_;
};

struct Export {
  Export(Office& office, const Tensor& tensor) : memory(office, tensor, "to_dlpack") {}

  Claimed memory;
  std::array<std::int64_t, Shape::kMaxRank> shape{};
  std::array<std::int64_t, Shape::kMaxRank> strides{};
  DLManagedTensor managed{};  // NOLINT(bugprone-invalid-enum-default-initialization): `to_dlpack` fills it.
};

}  // namespace

void Office::check_alive(const Tensor& tensor, const char* call) {
  check_tensor(call, tensor);
  if (tensor.view().size() != 0) Claimed(*this, tensor, call);
}

}  // namespace detail::tensor

void Compute::wait(Stream stream) { detail::tensor::await_stream(office_->liaison.hub().device, stream); }

Tensor Compute::borrow(void* address, DType dtype, const Shape& shape, Stream stream) {
  detail::tensor::require_addresses(office_->liaison.hub().device, "borrow");
  wait(stream);
  return office_->loans.borrow(static_cast<std::byte*>(address), dtype, shape, detail::dense_strides(shape), nullptr);
}

Tensor Compute::from_dlpack(DLManagedTensor* managed, Stream stream) {
  using namespace detail::tensor;
  require_addresses(office_->liaison.hub().device, "from_dlpack");
  if (managed == nullptr) detail::fail(Error::invalid_argument, "from_dlpack: the pointer is null");
  const DLTensor& given = managed->dl_tensor;
  const DLDevice ours = dlpack_device(office_->liaison.hub().device);
  if (given.device.device_type != ours.device_type || given.device.device_id != ours.device_id) {
    detail::fail(
        Error::invalid_argument,
        fmt::format("from_dlpack: the tensor is on DLPack's device {}:{}, and the runtime on {}:{}",
                    int{given.device.device_type}, given.device.device_id, int{ours.device_type}, ours.device_id));
  }
  if (given.ndim < 0 || given.ndim > int{Shape::kMaxRank}) {
    detail::fail(Error::wrong_shape, fmt::format("from_dlpack: a tensor has at most 8 dimensions, not {}", given.ndim));
  }
  const DType dtype = dtype_of(given.dtype);
  const Shape shape = shape_from(given.shape, given.ndim);
  const Shape strides = given.strides == nullptr ? detail::dense_strides(shape) : shape_from(given.strides, given.ndim);
  wait(stream);
  std::byte* address = given.data == nullptr ? nullptr : static_cast<std::byte*>(given.data) + given.byte_offset;
  return office_->loans.borrow(address, dtype, shape, strides, [managed] {
    if (managed->deleter != nullptr) managed->deleter(managed);
  });
}

void* Compute::address_of(const Tensor& tensor) {
  detail::tensor::require_addresses(office_->liaison.hub().device, "address_of");
  office_->check_alive(tensor, "address_of");
  office_->liaison.catch_up();
  return office_->loans.address_of(detail::Access::inner(tensor.view()));
}

DLManagedTensor* Compute::to_dlpack(const Tensor& tensor) {
  using namespace detail::tensor;
  require_addresses(office_->liaison.hub().device, "to_dlpack");
  const auto* code = std::ranges::find(kDLPackCodes, tensor.dtype(), &std::pair<DType, detail::u8>::first);
  if (code == std::end(kDLPackCodes)) {
    detail::fail(Error::wrong_dtype,
                 "to_dlpack of " + describe(tensor.dtype(), tensor.shape()) + ": the dtype has no code");
  }
  void* address = address_of(tensor);
  auto exported = std::make_unique<Export>(*office_, tensor);
  std::ranges::copy(sizes_of(tensor.shape()), exported->shape.begin());
  std::ranges::copy(sizes_of(tensor.strides()), exported->strides.begin());
  exported->managed = {{address,
                        dlpack_device(office_->liaison.hub().device),
                        static_cast<int>(tensor.shape().rank()),
                        {code->second, static_cast<detail::u8>(bits_of(tensor.dtype())), 1},
                        exported->shape.data(),
                        exported->strides.data(),
                        0},
                       exported.get(),
                       [](DLManagedTensor* managed) { delete static_cast<Export*>(managed->manager_ctx); }};
  return &exported.release()->managed;
}

}  // namespace troupe
