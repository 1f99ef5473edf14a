// An item is a chunk, which a workgroup sorts. Equal candidates are listed in the order of their indices.

var<workgroup> keys: array<Long, kTopChunk>;

@compute @workgroup_size(kThreads)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
  if number_of(group) >= p.items { return; }
  let at = locate(1u, number_of(group));
  let padded = 2u << firstLeadingBit(max(p.depth, 2u) - 1u);
  for (var i = thread; i < padded; i += kThreads) {
    keys[i] = Long(~i, 0u);
    if i < p.depth { keys[i] = Long(~i, candidate_at(at, i).z); }
  }
  for (var span = 2u; span <= padded; span *= 2u) {
    for (var gap = span / 2u; gap != 0u; gap /= 2u) {
      workgroupBarrier();
      for (var pair = thread; pair < padded / 2u; pair += kThreads) {
        let low = 2u * pair - (pair & (gap - 1u));
        let a = keys[low];
        let b = keys[low + gap];
        if long_less(a, b) == ((low & span) == 0u) {
          keys[low] = b;
          keys[low + gap] = a;
        }
      }
    }
  }
  workgroupBarrier();
  for (var i = thread; i < size_of(0u); i += kThreads) {
    var index = ~Long();
    if i < p.depth { index = candidate_at(at, ~keys[i].x).xy; }
    put(moved(at, 0u, i).low.x, index);
  }
}
