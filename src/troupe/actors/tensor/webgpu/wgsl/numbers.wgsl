// Numbers by their bits. WGSL has no 64-bit integers, and lets a compiler assume that no float is NaN or infinite.

alias Long = vec2u;  // The low word first.

const kInfinity = 0x7F800000u;
const kNan = 0x7FC00000u;

fn bits_from(value: f32) -> u32 { return bitcast<u32>(value); }
fn float_from(bits: u32) -> f32 { return bitcast<f32>(bits); }
fn magnitude_of(value: f32) -> u32 { return bits_from(value) & 0x7FFFFFFFu; }
fn is_nan(value: f32) -> bool { return magnitude_of(value) > kInfinity; }
fn is_finite(value: f32) -> bool { return magnitude_of(value) < kInfinity; }

// Orders floats, with NaN above all and the two zeros equal. It is never 0.
fn rank_of(value: f32) -> u32 {
  let magnitude = magnitude_of(value);
  let rank = select(0x80000000u + magnitude, 0x80000000u - magnitude, bits_from(value) >= 0x80000000u);
  return select(rank, 0xFFFFFFFFu, is_nan(value));
}

fn long_add(a: Long, b: Long) -> Long { return Long(a.x + b.x, a.y + b.y + u32(a.x + b.x < a.x)); }
fn long_negative(a: Long) -> Long { return long_add(~a, Long(1u, 0u)); }
fn long_less(a: Long, b: Long) -> bool { return a.y < b.y || (a.y == b.y && a.x < b.x); }

fn whole_product(a: u32, b: u32) -> Long {
  let x = vec2u(a & 0xFFFFu, a >> 16u);
  let y = vec2u(b & 0xFFFFu, b >> 16u);
  let first = x.y * y.x + ((x.x * y.x) >> 16u);
  let second = x.x * y.y + (first & 0xFFFFu);
  return Long(a * b, x.y * y.y + (first >> 16u) + (second >> 16u));
}

fn long_product(a: Long, b: Long) -> Long { return whole_product(a.x, b.x) + Long(0u, a.x * b.y + a.y * b.x); }

// Drops the lowest bits, rounding to the nearest and a tie to even.
fn round_off(value: u32, bits: u32) -> u32 {
  return (value + (1u << (bits - 1u)) - 1u + ((value >> bits) & 1u)) >> bits;
}

fn from_unsigned(value: Long) -> f32 {
  if value.y == 0u { return f32(value.x); }
  let zeros = countLeadingZeros(value.y);
  let top = (value.y << zeros) | ((value.x >> 1u) >> (31u - zeros));
  return f32(top | u32((value.x << zeros) != 0u)) * float_from((159u - zeros) << 23u);
}

fn from_signed(value: Long) -> f32 {
  if value.y < 0x80000000u { return from_unsigned(value); }
  return -from_unsigned(long_negative(value));
}

// These take the low half of a word.
fn from_bf16(word: u32) -> f32 { return float_from(word << 16u); }

fn from_f16(word: u32) -> f32 {
  let magnitude = word & 0x7FFFu;
  let normal = (magnitude << 13u) + select(112u << 23u, 224u << 23u, magnitude >= 0x7C00u);
  let small = bits_from(f32(magnitude) * 0x1p-24f);
  return float_from(((word & 0x8000u) << 16u) | select(normal, small, magnitude < 0x400u));
}

fn to_bf16(value: f32) -> u32 {
  return select(round_off(bits_from(value), 16u), (bits_from(value) | kNan) >> 16u, is_nan(value));
}

fn to_f16(value: f32) -> u32 {
  let sign = (bits_from(value) >> 16u) & 0x8000u;
  let magnitude = magnitude_of(value);
  if is_nan(value) { return sign | 0x7E00u; }
  if magnitude >> 23u > 112u { return sign | min(round_off(magnitude - (112u << 23u), 13u), 0x7C00u); }
  return sign | round_off((magnitude & 0x7FFFFFu) | (1u << 23u), min(126u - (magnitude >> 23u), 25u));
}
