// Expressions over tensors. Writing one checks its shapes and dtypes, and computes nothing.
//
// Each function throws `wrong_shape` or `wrong_dtype`, showing its operands. A negative axis counts from the last.
// Arithmetic takes F32, F16 or BF16, the same for all operands, and broadcasts as NumPy does. Indices are I32 or I64.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include <troupe/actors/data/tensor.hpp>
#include <troupe/actors/tensor/ops.hpp>

namespace troupe {

namespace detail::tensor {
struct Node;
}

/// In a shape, the size that each run of a program chooses. It equals only itself.
inline constexpr std::uint64_t kVarying = ~std::uint64_t{0};

/// An immutable value, cheap to copy. Operations nest at most 4096 deep.
class Expr {
 public:
  /// Stands for what the tensor holds whenever the expression is computed.
  Expr(const Tensor& tensor);  // NOLINT(*-explicit-*): so that `a + b` works on tensors

  [[nodiscard]] DType dtype() const;
  [[nodiscard]] const Shape& shape() const;

 private:
  friend detail::Access;
  explicit Expr(std::shared_ptr<const detail::tensor::Node> node) : inner_(std::move(node)) {}
  std::shared_ptr<const detail::tensor::Node> inner_;
};

/// What each run of a program supplies. The outermost size may be `kVarying`.
Expr input(DType dtype, const Shape& shape);
/// A tensor that `Compute::swap` replaces by that name.
Expr weight(const std::string& name, const Tensor& tensor);

Expr operator+(const Expr& a, const Expr& b);
Expr operator-(const Expr& a, const Expr& b);
Expr operator*(const Expr& a, const Expr& b);
Expr operator/(const Expr& a, const Expr& b);
Expr operator+(const Expr& a, float b);
Expr operator-(const Expr& a, float b);
Expr operator*(const Expr& a, float b);
Expr operator/(const Expr& a, float b);
Expr operator+(float a, const Expr& b);
Expr operator-(float a, const Expr& b);
Expr operator*(float a, const Expr& b);
Expr operator/(float a, const Expr& b);
Expr operator-(const Expr& x);

/// neg, sqrt, exp, log, sin, cos, tanh, sigmoid, relu and gelu, which is the exact one.
#define TROUPE_DECLARE_UNARY(name, result) Expr name(const Expr& x);
TROUPE_UNARY_OPS(TROUPE_DECLARE_UNARY)
#undef TROUPE_DECLARE_UNARY

/// To F32, F16 or BF16, from those, integers or booleans. It rounds to the nearest, by way of F32.
Expr cast(const Expr& x, DType dtype);

/// Over all elements, or along an axis, which the result lacks. A NaN gives NaN. `min` and `max` need an element.
Expr sum(const Expr& x);
Expr sum(const Expr& x, int axis);
Expr min(const Expr& x);
Expr min(const Expr& x, int axis);
Expr max(const Expr& x);
Expr max(const Expr& x, int axis);
Expr mean(const Expr& x);
Expr mean(const Expr& x, int axis);
/// The Euclidean norm.
Expr norm(const Expr& x);
Expr norm(const Expr& x, int axis);

/// These two give I64 indices. NaN counts as the largest, and of equals the first comes first.
Expr argmax(const Expr& x, int axis = -1);
struct TopK {
  Expr values;
  Expr indices;
};
/// The `k` largest, up to 1024, in descending order.
TopK top_k(const Expr& x, std::uint64_t k, int axis = -1);

/// Views, of any dtype. They copy nothing, except that `reshape` does where strides cannot express it.
Expr transpose(const Expr& x, int a = -2, int b = -1);
/// `kVarying` must stay a dimension of its own, with as many elements before it.
Expr reshape(const Expr& x, const Shape& shape);
/// The count may be `kVarying`. The axis may not.
Expr slice(const Expr& x, int axis, std::uint64_t first, std::uint64_t count);

/// The parts have one dtype, and the same sizes off the axis.
Expr concat(const std::vector<Expr>& parts, int axis = 0);

// An index that is negative or too large makes the computation fail with `out_of_range`.

/// The slices of `x` along the axis that the indices name. The indices' shape takes the place of the axis.
Expr gather(const Expr& x, const Expr& indices, int axis = 0);
/// One element for each index. The indices have the shape of `x`, except along the axis.
Expr gather_along(const Expr& x, const Expr& indices, int axis);
/// `x` with the slices that a row of indices names replaced by those of `values`. Of equal indices the last counts.
Expr scatter(const Expr& x, const Expr& indices, const Expr& values, int axis = 0);

/// The product of the last two dimensions; the others broadcast. A vector is a row on the left, and a column on the
/// right. Transposed operands, and arithmetic on the result such as a bias and an activation, cost no step of their
/// own.
Expr matmul(const Expr& a, const Expr& b);
/// Of two vectors.
Expr dot(const Expr& a, const Expr& b);

/// It subtracts the largest first, so it does not overflow.
Expr softmax(const Expr& x, int axis = -1);
/// Along the last axis.
Expr layer_norm(const Expr& x, const Expr& scale, const Expr& shift, float epsilon = 1e-5F);
/// `matmul(softmax(matmul(queries, transpose(keys)) / sqrt(width) + mask), values)`. A boolean mask keeps the keys
/// where it is true. A query that keeps none gives NaN.
Expr attention(const Expr& queries, const Expr& keys, const Expr& values);
Expr attention(const Expr& queries, const Expr& keys, const Expr& values, const Expr& mask);

}  // namespace troupe
