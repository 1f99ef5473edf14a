// `softmax` and `normalise`. An item is a row, for a workgroup.

var<workgroup> shares: array<f32, kThreads>;

// A NaN need not win, since it shows in the sum that follows.
fn larger(a: f32, b: f32) -> f32 { return select(a, b, rank_of(b) > rank_of(a)); }

fn across_row(own: f32, thread: u32, takes_larger: bool) -> f32 {
  workgroupBarrier();
  shares[thread] = own;
  for (var half = kThreads / 2u; half != 0u; half /= 2u) {
    workgroupBarrier();
    if thread < half {
      let pair = vec2f(shares[thread], shares[thread + half]);
      shares[thread] = select(pair.x + pair.y, larger(pair.x, pair.y), takes_larger);
    }
  }
  workgroupBarrier();
  return shares[0];
}

@compute @workgroup_size(kThreads)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
  if number_of(group) >= p.items { return; }
  const kIsSoftmax = kRoutine == kSoftmax;
  let row = locate(1u, number_of(group));
  let size = size_of(0u);
  let stride = p.axes[0].low.y;
  var own = select(0.0, load1(row.low.y), kIsSoftmax);
  for (var i = thread; i < size; i += kThreads) {
    let x = load1(row.low.y + i * stride);
    own = select(own + x, larger(own, x), kIsSoftmax);
  }
  let first = across_row(own, thread, kIsSoftmax);
  let centre = select(op_div(first, f32(size)), first, kIsSoftmax);
  own = 0.0;
  for (var i = thread; i < size; i += kThreads) {
    let x = load1(row.low.y + i * stride) - centre;
    own += select(x * x, op_exp(x), kIsSoftmax);
  }
  let total = across_row(own, thread, false);
  let divisor = select(sqrt(total / f32(size) + p.epsilon), total, kIsSoftmax);
  for (var i = thread; i < size; i += kThreads) {
    let x = load1(row.low.y + i * stride) - centre;
    finish(moved(row, 0u, i), select(x, op_exp(x), kIsSoftmax) / divisor);
  }
}
