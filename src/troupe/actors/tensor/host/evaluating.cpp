// Computing expressions once.
#include <troupe/actors/tensor/graph/checks.hpp>
#include <troupe/actors/tensor/host/office.hpp>
#include <troupe/actors/tensor/plan/lowering.hpp>

namespace troupe {
namespace detail::tensor {
namespace {

bool reads_from(Loans& loans, const Expr& expr, const Tensor& tensor) {
  const auto bounds = [&](const Tensor& of) {
    const auto begin = reinterpret_cast<u64>(loans.address_of(Access::inner(of.view())));
    return std::pair(begin, begin + of.view().size());
  };
  const auto written = bounds(tensor);
  return std::ranges::any_of(in_order({&expr, 1}), [&](const Node* node) {
    if (node->verb != Verb::tensor) return false;
    const auto read = bounds(node->tensor);
    return read.first < written.second && written.first < read.second;
  });
}

/// True unless each stride passes over all the smaller ones.
bool may_repeat_elements(const Tensor& tensor) {
  std::multimap<u64, u64> sizes_by_stride;
  for (u32 d = 0; d < tensor.shape().rank(); ++d) sizes_by_stride.emplace(tensor.strides()[d], tensor.shape()[d]);
  u64 reach = 1;
  for (const auto& [stride, size] : sizes_by_stride) {
    if (size > 1 && stride < reach) return tensor.shape().elements() != 0;
    reach += (size - 1) * stride;
  }
  return false;
}

/// A mirror would take the gaps of a view for part of the result, and lose what others write there meanwhile.
void evaluate_into_gaps(Compute& compute, Liaison& liaison, const Expr& expr, const Tensor& into) {
  check_tensor("evaluate", into);
  const Extent dense = Access::inner(compute.evaluate(expr).view());
  const Provisional memory(liaison, dense.buffer);
  std::vector<std::byte> elements(dense.bytes);
  liaison.hub().arena.read(dense, elements);
  const auto to = Access::make<Span<std::byte>>(&liaison.hub().arena.world(), Access::inner(into.view()));
  check(to.error(), "evaluate");
  const u32 size = size_of(into.dtype());
  for (u64 element = 0; element < into.shape().elements(); ++element) {
    u64 at = 0;
    u64 rest = element;
    for (u32 d = into.shape().rank(); d-- != 0; rest /= into.shape()[d])
      at += rest % into.shape()[d] * into.strides()[d];
    std::copy_n(&elements[element * size], size, &to[at * size]);
  }
}

}  // namespace

Output Office::run_once(const Plan& plan, const char* call) {
  const Program program = liaison.install(plan, false);
  const Provisional memory(liaison, Access::inner(program).memory);
  Output output;
  check(liaison.try_run(program, Access::inner(Run(program)), output), call);
  return output;
}

}  // namespace detail::tensor

Tensor Compute::evaluate(const Expr& expr) {
  const Shape& shape = expr.shape();
  const detail::Extent extent = office_->liaison.allocate(
      detail::tensor::bytes_spanned("evaluate", expr.dtype(), shape, detail::dense_strides(shape)));
  detail::tensor::Provisional memory(office_->liaison, extent.buffer);
  const Tensor result(detail::Access::make<View<std::byte>>(extent), expr.dtype(), shape);
  office_->run_once(detail::tensor::plan_evaluation(expr, result, false, office_->target), "evaluate");
  memory.keep();
  return result;
}

void Compute::evaluate(const Expr& expr, const Tensor& into) {
  const detail::tensor::Use use("evaluate", {expr, into});
  if (expr.dtype() != into.dtype()) use.refuse(Error::wrong_dtype, "the destination has another dtype");
  use.require(expr.shape() == into.shape(), "the destination has another shape");
  if (detail::tensor::may_repeat_elements(into))
    use.refuse(Error::invalid_argument, "the destination's strides overlap");
  if (office_->liaison.hub().arena.world().mirror != nullptr &&
      detail::reach_of(into.shape(), into.strides()) != into.shape().elements())
    return detail::tensor::evaluate_into_gaps(*this, office_->liaison, expr, into);
  const bool apart = detail::tensor::reads_from(office_->loans, expr, into);
  office_->run_once(detail::tensor::plan_evaluation(expr, into, apart, office_->target), "evaluate");
}

void Compute::free(const Tensor& tensor) {
  detail::check(office_->loans.release(detail::Access::inner(tensor.view()).buffer), "free");
}

}  // namespace troupe
