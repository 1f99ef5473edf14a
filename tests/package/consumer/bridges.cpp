// Links the bridge and libnats. With no server named, it connects to nothing.
#include <troupe/bridge.hpp>

int main() try {
  troupe::Runtime runtime{troupe::find_device("cpu")};
  const troupe::Bridge bridge(runtime, {});
  return 1;
} catch (const troupe::Exception& error) {
  return error.code() == troupe::Error::invalid_argument ? 0 : 2;
}
