// What every routine knows of its piece. `shader.hpp` has the host's side.

// A number for each operand from 0 to 5, and then for the position.
struct Each { low: vec4u, high: vec4u }

struct Parameters {
  items: u32,
  rank: u32,
  depth: u32,
  epsilon: f32,
  position: Long,
  limit: Long,
  first_index: Long,
  unused: Long,
  constants: array<vec4f, 2>,
  base: Each,
  deep: Each,
  axes: array<Each, 11>,  // The strides, from the last axis on. The eighth number is the size.
}

@group(0) @binding(6) var<storage, read_write> faults: atomic<u32>;

fn size_of(axis: u32) -> u32 { return p.axes[axis].high.w; }
fn moved(at: Each, axis: u32, by: u32) -> Each {
  return Each(at.low + by * p.axes[axis].low, at.high + by * p.axes[axis].high);
}

// Where each operand has its element for that index of the axes from `first` on.
fn locate(first: u32, index: u32) -> Each {
  var at = p.base;
  var rest = index;
  for (var axis = first; rest != 0u && axis < p.rank; axis++) {
    at = moved(at, axis, rest % size_of(axis));
    rest /= size_of(axis);
  }
  return at;
}

fn position_at(at: Each, depth: u32) -> Long { return long_add(p.position, Long(at.high.z + depth, 0u)); }
fn number_of(group: vec3u) -> u32 { return group.y * kGroupsInRow + group.x; }
