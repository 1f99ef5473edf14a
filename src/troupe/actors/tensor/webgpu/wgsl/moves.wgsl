// `move`, `gather`, `overlay` and `mark`. An item is an element. Of the indices, a piece serves those in its depth.

fn is_allowed(index: Long) -> bool {
  let allowed = long_less(index, p.limit);
  if !allowed && !kLenient { atomicOr(&faults, 1u); }
  return allowed;
}

// The index from the start of the piece's depth, or one past that.
fn depth_of(index: Long) -> u32 {
  let rest = long_add(index, long_negative(p.first_index));
  return select(p.depth, rest.x, is_allowed(index) && rest.y == 0u);
}

fn take(at: Each, index: Long) {
  let depth = depth_of(index);
  if depth < p.depth { put(at.low.x, bits1(at.low.y + depth * p.deep.low.y)); }
}

@compute @workgroup_size(kThreads)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
  let item = number_of(group) * kThreads + thread;
  if item >= p.items { return; }
  let at = locate(0u, item);
  if kRoutine == kGather {
    take(at, whole2(at.low.z));
  } else if kRoutine == kOverlay {
    let winner = whole2(at.low.z);
    if all(winner == Long()) { put(at.low.x, bits3(at.low.w)); } else { take(at, long_add(winner, ~Long())); }
  } else if kRoutine == kMark {
    let depth = depth_of(whole1(at.low.y));
    if depth < p.depth { raise(at.low.x + depth * p.deep.low.x, position_at(at, 1u).x); }
  } else {
    put(at.low.x, bits1(at.low.y));
  }
}
