// Lets go of an Asio context that is destroyed before the runtime.
#pragma once

#include <boost/asio/execution/context.hpp>
#include <boost/asio/execution_context.hpp>
#include <boost/asio/query.hpp>
#include <memory>

namespace troupe::detail {

/// Something of the runtime's that holds a handler or an executor of the application's.
class Tenant {
 public:
  Tenant() = default;
  Tenant(const Tenant&) = delete;
  Tenant(Tenant&&) = delete;
  Tenant& operator=(const Tenant&) = delete;
  Tenant& operator=(Tenant&&) = delete;
  virtual ~Tenant();

  /// Has `evict` called if the executor's context shuts down while the tenant exists.
  template <class Executor>
  static void move_in(const std::shared_ptr<Tenant>& tenant, const Executor& executor) {
    if constexpr (boost::asio::can_query_v<Executor, boost::asio::execution::context_t>) {
      enrol(tenant, boost::asio::query(executor, boost::asio::execution::context));
    }
  }

  /// Must drop all that refers to the context, and never use it again.
  virtual void evict() = 0;

 private:
  struct Roll;
  class Landlord;
  static void enrol(const std::shared_ptr<Tenant>& tenant, boost::asio::execution_context& context);

  std::shared_ptr<Roll> roll_;
};

}  // namespace troupe::detail
