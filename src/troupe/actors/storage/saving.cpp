#include <troupe/actors/storage/saving.hpp>

#include <spdlog/fmt/fmt.h>

#include <future>

#include <troupe/actors/storage/format/refusal.hpp>
#include <troupe/actors/storage/format/writing.hpp>
#include <troupe/core/atomic_file.hpp>

namespace troupe::detail::storage {
namespace {

TensorInfo describe_tensor(const std::string& name, const Tensor& tensor) {
  if (!tensor.is_dense() || is_foreign(Access::inner(tensor.view()))) {
    fail(Error::invalid_argument,
         fmt::format("the tensor {} is strided or borrowed; save the copy that Compute::evaluate makes", quote(name)));
  }
  TensorInfo info{name, tensor.dtype(), {}, tensor.view().size()};
  u64 bits = bits_of(tensor.dtype());
  bool overflows = false;
  for (u32 i = 0; i < tensor.shape().rank(); ++i) {
    overflows = __builtin_mul_overflow(bits, info.shape.emplace_back(tensor.shape()[i]), &bits) || overflows;
  }
  if (overflows || bits != 8 * info.bytes) {
    fail(Error::invalid_argument, fmt::format("the tensor {} is {} [{}], and its view has {} bytes", quote(name),
                                              name_of(info.dtype), fmt::join(info.shape, ", "), info.bytes));
  }
  return info;
}

class Packer {
 public:
  Packer(const Workshop& workshop, AtomicFile& file, const std::function<bool()>& give_up)
      : staging_(workshop.staging), movers_(workshop.residents.movers()), file_(file), give_up_(give_up) {}

  void add(const std::string& name, Extent extent) {
    while (extent.bytes != 0) {
      if (!slot_) {
        slot_ = staging_.take(give_up_);
        if (!slot_) fail(Error::cancelled, "saving a model");
        first_ = name;
      }
      const auto bytes = static_cast<u32>(std::min<u64>(extent.bytes, staging_.slot_bytes() - bytes_));
      slot_->pieces[count_++] = {{extent.buffer, extent.offset, bytes}, bytes_};
      bytes_ += bytes;
      extent = {extent.buffer, extent.offset + bytes, extent.bytes - bytes};
      last_ = name;
      if (count_ == kMaxPieces || bytes_ == staging_.slot_bytes()) flush();
    }
  }

  void flush() {
    if (!slot_) return;
    const std::shared_ptr<Staging::Slot> slot = std::exchange(slot_, nullptr);
    const auto answer = std::make_shared<std::promise<Error>>();
    std::future<Error> packed = answer->get_future();
    staging_.send<Pack>(movers_, slot, slot->bytes, std::exchange(count_, 0),
                        [answer](Error error) { answer->set_value(error); });
    while (packed.wait_for(std::chrono::milliseconds(10)) != std::future_status::ready) {
      if (give_up_()) fail(Error::cancelled, "saving a model");
    }
    if (const Error error = packed.get(); error != Error::none) fail(error, "saving " + tensors_named(first_, last_));
    file_.write({slot->bytes, std::exchange(bytes_, 0)});
  }

 private:
  Staging& staging_;
  Range<Mover> movers_;
  AtomicFile& file_;
  const std::function<bool()>& give_up_;
  std::shared_ptr<Staging::Slot> slot_;
  u32 count_ = 0;
  u32 bytes_ = 0;
  std::string first_;
  std::string last_;
};

}  // namespace

void save_model(const Workshop& workshop, const std::filesystem::path& path, const Tensors& tensors,
                const Metadata& metadata, const std::function<bool()>& give_up) {
  std::vector<TensorInfo> order;
  for (const auto& [name, tensor] : tensors) order.push_back(describe_tensor(name, tensor));
  // The widest first, so that a reader that maps the file finds every tensor aligned.
  std::ranges::sort(order, {}, [](const TensorInfo& tensor) {
    return std::pair(~bits_of(tensor.dtype), std::string_view(tensor.name));
  });
  const std::string header = make_header(order, metadata);

  AtomicFile file(path, give_up, AtomicFile::Readers::anyone);
  file.write(std::as_bytes(std::span(header)));
  Packer packer(workshop, file, give_up);
  for (const TensorInfo& tensor : order) packer.add(tensor.name, Access::inner(tensors.at(tensor.name).view()));
  packer.flush();
  // Once it has cancelled, the caller is free to change the tensors.
  if (give_up()) fail(Error::cancelled, "saving a model");
  file.commit();
}

}  // namespace troupe::detail::storage
