// Each model declares its violations as flags, so that spin's report names the one it found.
inline forbid(violation, condition) {
  violation = (condition);
  assert(!violation)
}
