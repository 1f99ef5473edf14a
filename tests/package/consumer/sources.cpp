// Links the run-time compiler, which refuses the CPU.
#include <troupe/troupe.hpp>

struct Tick {};
struct Clock {
  using Accepts = troupe::Messages<Tick>;
  int on(Tick tick);
};

int main() try {
  (void)troupe::compile<troupe::Pool<Clock>>(troupe::find_device("cpu"), {.pool = "Clocks", .text = "// Unread."});
  return 1;
} catch (const troupe::Exception& error) {
  return error.code() == troupe::Error::no_compiler ? 0 : 2;
}
