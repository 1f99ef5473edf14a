#include <troupe/core/tenancy.hpp>

#include <mutex>
#include <unordered_map>
#include <utility>

namespace troupe::detail {

struct Tenant::Roll {
  std::mutex mutex;
  std::unordered_map<Tenant*, std::weak_ptr<Tenant>> tenants;
};

/// Asio shuts down every service of a context before it destroys any.
class Tenant::Landlord final : public boost::asio::execution_context::service {
 public:
  using key_type = Landlord;  // NOLINT(readability-identifier-naming): Asio's name
  static inline boost::asio::execution_context::id id;

  explicit Landlord(boost::asio::execution_context& owner) : service(owner) {}

  const std::shared_ptr<Roll> roll = std::make_shared<Roll>();

 private:
  void shutdown() override {
    std::unique_lock lock(roll->mutex);
    const auto tenants = std::exchange(roll->tenants, {});
    lock.unlock();
    for (const auto& [address, weak] : tenants) {  // NOLINT(*-pointer-iteration-order): any order will do
      if (const std::shared_ptr<Tenant> tenant = weak.lock()) tenant->evict();
    }
  }
};

void Tenant::enrol(const std::shared_ptr<Tenant>& tenant, boost::asio::execution_context& context) {
  tenant->roll_ = boost::asio::use_service<Landlord>(context).roll;
  const std::scoped_lock lock(tenant->roll_->mutex);
  tenant->roll_->tenants.emplace(tenant.get(), tenant);
}

Tenant::~Tenant() {
  if (!roll_) return;
  const std::scoped_lock lock(roll_->mutex);
  roll_->tenants.erase(this);
}

}  // namespace troupe::detail
