// An item is a tile, for a workgroup whose threads each have 8 by 4 of its sums. For each stage a thread fetches 4 by 4
// of each input, while the stage before is multiplied. Every sum is taken in the order of the depth.

const kFours = kSide / 4u;
const kStage = kDepth * kFours;
// By stage, by depth, and then in fours of lines. The fours are shuffled by the depth, so that stores miss each
// other's banks.
var<workgroup> lefts: array<vec4f, kStages * kStage>;
var<workgroup> rights: array<vec4f, kStages * kStage>;

fn four_of(first: u32, end: u32) -> u32 { return min(end - min(first, end), 4u); }

// Which four of lines and which of the depth a thread fetches. Neighbours read neighbouring memory.
fn share_of(thread: u32, is_deep: bool) -> vec2u {
  const kDeepFours = kDepth / 4u;
  return select(vec2u(thread % kFours, thread / kFours), vec2u(thread / kDeepFours, thread % kDeepFours), is_deep);
}

// The four runs that a thread fetches: the strides along one and to the next, their counts, and the first's offset.
struct Block { along: u32, next: u32, counts: vec4u, offset: u32 }

fn block_at(corner: u32, pitch: u32, deep: u32, lines: u32, share: vec2u, start: u32, is_deep: bool) -> Block {
  let first = vec2u(4u * share.x, start + 4u * share.y);
  let has = vec2u(four_of(first.x, lines), four_of(first.y, p.depth));
  let extent = select(has, has.yx, is_deep);
  return Block(select(pitch, deep, is_deep), select(deep, pitch, is_deep),
               select(vec4u(), vec4u(extent.x), vec4u(0u, 1u, 2u, 3u) < vec4u(extent.y)),
               corner + first.x * pitch + first.y * deep);
}

fn fetch_left(b: Block) -> mat4x4f {
  return mat4x4f(run1(b.offset, b.along, b.counts.x), run1(b.offset + b.next, b.along, b.counts.y),
                 run1(b.offset + 2u * b.next, b.along, b.counts.z), run1(b.offset + 3u * b.next, b.along, b.counts.w));
}

fn fetch_right(b: Block) -> mat4x4f {
  return mat4x4f(run2(b.offset, b.along, b.counts.x), run2(b.offset + b.next, b.along, b.counts.y),
                 run2(b.offset + 2u * b.next, b.along, b.counts.z), run2(b.offset + 3u * b.next, b.along, b.counts.w));
}

// The mask spares each access a check of its bounds.
fn place_of(stage: u32, deep_four: u32, four: u32) -> u32 {
  return (stage * kStage + 4u * deep_four * kFours + (four ^ deep_four)) & (kStages * kStage - 1u - 3u * kFours);
}

fn with_outer(sums: mat4x4f, a: vec4f, b: vec4f) -> mat4x4f {
  return mat4x4f(fma(a.xxxx, b, sums[0]), fma(a.yyyy, b, sums[1]), fma(a.zzzz, b, sums[2]), fma(a.wwww, b, sums[3]));
}

fn with_four(sums: mat4x4f, left: u32, b: mat4x4f) -> mat4x4f {
  let half = with_outer(with_outer(sums, lefts[left], b[0]), lefts[left + kFours], b[1]);
  return with_outer(with_outer(half, lefts[left + 2u * kFours], b[2]), lefts[left + 3u * kFours], b[3]);
}

@compute @workgroup_size(kThreads)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
  let item = number_of(group);
  if item >= p.items { return; }
  let tiles = (vec2u(size_of(0u), size_of(1u)) + kSide - 1u) / kSide;
  let first = vec2u(item % tiles.x, item / tiles.x % tiles.y) * kSide;
  let corner = moved(moved(locate(2u, item / (tiles.x * tiles.y)), 1u, first.y), 0u, first.x);
  let columns = size_of(0u) - first.x;
  let rows = size_of(1u) - first.y;
  let left_share = share_of(thread, kIsDeep1);
  let right_share = share_of(thread, kIsDeep2);
  let own = vec2u(thread % kFours, thread / kFours);

  var upper = mat4x4f();
  var lower = mat4x4f();
  for (var turn = 0u; turn * kDepth < p.depth + kDepth; turn++) {
    var a = fetch_left(block_at(corner.low.y, p.axes[1].low.y, p.deep.low.y, rows, left_share, turn * kDepth, kIsDeep1));
    var b = fetch_right(
        block_at(corner.low.z, p.axes[0].low.z, p.deep.low.z, columns, right_share, turn * kDepth, kIsDeep2));
    if turn != 0u {
      let stage = (turn - 1u) % kStages;
      for (var deep_four = 0u; deep_four < kDepth / 4u; deep_four++) {
        let right = place_of(stage, deep_four, own.x);
        let factors = mat4x4f(rights[right], rights[right + kFours], rights[right + 2u * kFours], rights[right + 3u * kFours]);
        let left = place_of(stage, deep_four, own.y);
        upper = with_four(upper, left, factors);
        lower = with_four(lower, left ^ (kFours / 2u), factors);
      }
    }
    if kIsDeep1 { a = transpose(a); }
    if kIsDeep2 { b = transpose(b); }
    let left = place_of(turn % kStages, left_share.y, left_share.x);
    let right = place_of(turn % kStages, right_share.y, right_share.x);
    lefts[left] = a[0];
    lefts[left + kFours] = a[1];
    lefts[left + 2u * kFours] = a[2];
    lefts[left + 3u * kFours] = a[3];
    rights[right] = b[0];
    rights[right + kFours] = b[1];
    rights[right + 2u * kFours] = b[2];
    rights[right + 3u * kFours] = b[3];
    workgroupBarrier();
  }

  var sums = array(upper[0], upper[1], upper[2], upper[3], lower[0], lower[1], lower[2], lower[3]);
  let count = four_of(4u * own.x, columns);
  for (var i = 0u; i < 8u && count != 0u; i++) {
    let row = 4u * own.y + i % 4u + i / 4u * (kSide / 2u);
    if row < rows { finish_run(moved(moved(corner, 1u, row), 0u, 4u * own.x), count, sums[i]); }
  }
}
