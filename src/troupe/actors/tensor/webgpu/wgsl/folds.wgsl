// An item is a chunk, which `kTeam` threads fold in an order that depends on nothing else.

var<workgroup> shares: array<vec3u, kThreads>;

fn stirred(value: Long) -> Long {
  const kFactor = Long(0x6659FD93u, 0xD6E8FEB8u);
  let once = long_product(Long(value.x ^ value.y, value.y), kFactor);
  let twice = long_product(Long(once.x ^ once.y, once.y), kFactor);
  return Long(twice.x ^ twice.y, twice.y);
}

fn neutral() -> vec3u {
  if kFold == kArgmax { return vec3u(~Long(), 0u); }
  return vec3u(select(select(0u, kInfinity, kFold == kMin), kInfinity | 0x80000000u, kFold == kMax), 0u, 0u);
}

fn element(at: Each, depth: u32) -> vec3u {
  let offset = at.low.y + depth * p.deep.low.y;
  if kFold == kArgmax { return candidate_at(at, depth); }
  if kFold == kDigest { return vec3u(stirred(long_add(bits1(offset), stirred(position_at(at, depth + 1u)))), 0u); }
  if kFold == kDigests { return vec3u(bits1(offset), 0u); }
  let value = load1(offset);
  return vec3u(bits_from(select(value, value * value, kFold == kSquares)), 0u, 0u);
}

fn combined(a: vec3u, b: vec3u) -> vec3u {
  if kFold == kArgmax { return select(b, a, a.z > b.z || (a.z == b.z && long_less(a.xy, b.xy))); }
  if kFold > kArgmax { return vec3u(long_add(a.xy, b.xy), 0u); }
  let x = float_from(a.x);
  let y = float_from(b.x);
  if kFold == kMax { return select(b, a, rank_of(x) > rank_of(y)); }
  if kFold == kMin { return select(b, a, rank_of(op_neg(x)) > rank_of(op_neg(y))); }
  return vec3u(bits_from(x + y), 0u, 0u);
}

@compute @workgroup_size(kThreads)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
  let item = number_of(group) * (kThreads / kTeam) + thread / kTeam;
  if item >= p.items { return; }
  let at = locate(0u, item);
  var own = neutral();
  for (var depth = thread % kTeam; depth < p.depth; depth += kTeam) { own = combined(own, element(at, depth)); }
  for (var half = kTeam / 2u; half != 0u; half /= 2u) {
    if thread >= half && thread < 2u * half { shares[thread] = own; }
    workgroupBarrier();
    if thread < half { own = combined(own, shares[thread + half]); }
  }
  if thread % kTeam != 0u { return; }
  if kFold >= kArgmax { put(at.low.x, own.xy); } else { finish(at, float_from(own.x)); }
}
