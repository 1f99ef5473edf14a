// An item is up to four elements along the last axis.

@compute @workgroup_size(kThreads)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
  let item = number_of(group) * kThreads + thread;
  if item >= p.items { return; }
  let runs = (size_of(0u) + 3u) / 4u;
  let column = item % runs * 4u;
  let at = moved(locate(1u, item / runs), 0u, column);
  let count = min(size_of(0u) - column, 4u);
  finish_run(at, count, run1(at.low.y, p.axes[0].low.y, count));
}
