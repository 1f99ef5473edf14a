// A function for each entry of `ops.hpp`. WGSL's own `exp`, `log`, `sin` and `cos` may be right to only 11 bits.

fn op_add(x: f32, y: f32) -> f32 { return x + y; }
fn op_sub(x: f32, y: f32) -> f32 { return x - y; }
fn op_mul(x: f32, y: f32) -> f32 { return x * y; }

fn op_div(x: f32, y: f32) -> f32 {
  let rough = x / y;
  let correction = fma(-rough, y, x) / y;
  return select(rough, rough + correction, is_finite(correction) && magnitude_of(correction) != 0u);
}

fn op_to_f16(x: f32) -> f32 { return from_f16(to_f16(x)); }
fn op_to_bf16(x: f32) -> f32 { return from_bf16(to_bf16(x)); }
fn op_neg(x: f32) -> f32 { return float_from(bits_from(x) ^ 0x80000000u); }
fn op_sqrt(x: f32) -> f32 { return sqrt(x); }
fn op_relu(x: f32) -> f32 { return select(x, 0.0, rank_of(x) < 0x80000000u); }

// ln 2 in two parts. A small integer times the first is exact.
const kLn2 = vec2f(0.693359375, -2.12194440e-4);

// Taylor's series of e^r - 1, for r within 0.35 of zero.
fn small_exp_less_one(r: f32) -> f32 {
  let tail = 1.0 / 24.0 + r * (1.0 / 120.0 + r * (1.0 / 720.0 + r * (1.0 / 5040.0)));
  return r * (1.0 + r * (0.5 + r * (1.0 / 6.0 + r * tail)));
}

fn op_exp(x: f32) -> f32 {
  let bounded = clamp(x, -110.0, 100.0);
  let n = round(bounded * 1.44269504);
  let power = 1.0 + small_exp_less_one(fma(-n, kLn2.y, fma(-n, kLn2.x, bounded)));
  let exponent = i32(bits_from(power) >> 23u) + i32(n);
  let scaled = select(bits_from(power) + (u32(i32(n)) << 23u), kInfinity, exponent >= 255);
  return select(float_from(select(scaled, 0u, exponent <= 0)), x, is_nan(x));
}

fn op_log(x: f32) -> f32 {
  let bits = bits_from(x);
  if magnitude_of(x) == 0u { return float_from(bits | kInfinity | 0x80000000u); }
  if bits >= kInfinity { return float_from(select(bits | kNan, bits, bits == kInfinity)); }
  let is_tiny = bits < 0x800000u;
  // The significand is taken from the root of a half to the root of two.
  let shifted = select(bits, bits_from(f32(bits)), is_tiny) + (0x3F800000u - 0x3F3504F3u);
  let n = f32(i32(shifted >> 23u) - select(127, 127 + 149, is_tiny));
  let m = float_from((shifted & 0x7FFFFFu) + 0x3F3504F3u);
  let s = (m - 1.0) / (m + 1.0);
  let q = s * s;
  let series = s * (2.0 + q * (2.0 / 3.0 + q * (2.0 / 5.0 + q * (2.0 / 7.0 + q * (2.0 / 9.0)))));
  return fma(n, kLn2.x, fma(n, kLn2.y, series));
}

// The bits of 2 / pi, after a word of zeros.
var<private> kTwoOverPi: array<u32, 8> =
    array(0u, 0xA2F9836Eu, 0x4E441529u, 0xFC2757D1u, 0xF534DDC0u, 0xDB629599u, 0x3C439041u, 0xFE5163ABu);

fn word_of_two_over_pi(first_bit: u32) -> u32 {
  let skip = first_bit % 32u;
  return (kTwoOverPi[first_bit / 32u] << skip) | ((kTwoOverPi[first_bit / 32u + 1u] >> 1u) >> (31u - skip));
}

// The sine of |x| and so many quarter turns. Whole turns are taken off in integers, which is right for any size.
fn turned_sine(x: f32, quarters: u32) -> f32 {
  let magnitude = magnitude_of(x);
  if !is_finite(x) { return float_from(magnitude | kNan); }
  var r = float_from(magnitude);
  var quadrant = quarters;
  if r > 0.785 {
    let significand = (magnitude & 0x7FFFFFu) | 0x800000u;
    let first = (magnitude >> 23u) - 120u;
    var turns = whole_product(significand, word_of_two_over_pi(first + 32u));
    turns = long_add(turns, Long(whole_product(significand, word_of_two_over_pi(first + 64u)).y, 0u));
    turns.y += significand * word_of_two_over_pi(first);
    let nearest = (turns.y + (1u << 29u)) >> 30u;
    quadrant += nearest;
    r = from_signed(Long(turns.x, turns.y - (nearest << 30u))) * (1.5707963267948966 * 0x1p-62);
  }
  let q = r * r;
  let sine = r + r * q * (-1.0 / 6.0 + q * (1.0 / 120.0 + q * (-1.0 / 5040.0 + q * (1.0 / 362880.0))));
  let cosine = 1.0 + q * (-0.5 + q * (1.0 / 24.0 + q * (-1.0 / 720.0 + q * (1.0 / 40320.0))));
  return float_from(bits_from(select(sine, cosine, quadrant % 2u != 0u)) ^ ((quadrant & 2u) << 30u));
}

fn op_sin(x: f32) -> f32 { return turned_sine(x, (bits_from(x) >> 31u) * 2u); }
fn op_cos(x: f32) -> f32 { return turned_sine(x, 1u); }

fn op_tanh(x: f32) -> f32 {
  let size = min(float_from(magnitude_of(x)), 20.0);
  let half = small_exp_less_one(size);
  let grown = select(op_exp(2.0 * size) - 1.0, half * (half + 2.0), size < 0.35);
  return select(float_from(bits_from(op_div(grown, grown + 2.0)) | (bits_from(x) & 0x80000000u)), x, is_nan(x));
}

fn op_sigmoid(x: f32) -> f32 { return 1.0 / (1.0 + op_exp(-x)); }

// erfc(z) is t e^(P(t) - z^2) with t = 2 / (2 + z). P is a least-squares fit for z up to 12, off by under 4e-7.
fn op_gelu(x: f32) -> f32 {
  let size = min(float_from(magnitude_of(x)), 17.0);
  let t = 2.0 / (2.0 + 0.70710678 * size);
  let high = 0.70413072 + t * (-1.5619778 + t * (1.279524 + t * (-0.45940853 + t * 0.058782166)));
  let fit = -1.2652999 + t * (0.99495548 + t * (0.42429857 + t * (-0.1750049 + t * high)));
  let tail = 0.5 * t * op_exp(fma(-0.5 * size, size, fit));
  return x * select(1.0 - tail, tail, x < 0.0);
}
