// For `argmax` and `top`. Where input 2 lists candidates, input 1 has their values in the same order.

// The index, and then the rank, which is 0 for none.
fn candidate_at(at: Each, depth: u32) -> vec3u {
  let index = select(position_at(at, depth), whole2(at.low.z + depth * p.deep.low.z), kHas2);
  let rank = rank_of(load1(at.low.y + depth * p.deep.low.y));
  return select(vec3u(~Long(), 0u), vec3u(index, rank), long_less(index, p.limit));
}
