#include <troupe/troupe.hpp>

#include "shop.hpp"

#ifdef MISUSE_ON_HOST
struct Clerk {
  static constexpr troupe::Schema kSchema{"Clerk"};
  using Accepts = troupe::Messages<>;
  std::string save() { return "5"; }
  void load(int /*saved*/) {}
};
#endif

int main() {
  troupe::Runtime runtime{troupe::best_device()};
  const auto shops = runtime.start<Street>().spawn<Shop>(1);
#ifdef MISUSE_UNACCEPTED_FROM_HOST
  runtime.tell(shops[0], Stranger{});
#elif defined(MISUSE_KEYED)
  runtime.tell(runtime.start<Street>().spawn_keyed<Shop>({})[7], Order{});
#elif defined(MISUSE_ON_HOST)
  runtime.tell(shops, Order{});
  runtime.spawn_on_host<Clerk>(boost::asio::any_io_executor());
#endif
  return runtime.ask(shops[0], Order{}) == 1 ? 0 : 1;
}
