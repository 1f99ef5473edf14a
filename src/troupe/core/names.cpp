#include <troupe/core/names.hpp>

#include <spdlog/fmt/fmt.h>

#include <troupe/core/error.hpp>

namespace troupe::detail {

void check_unreserved(const std::string& name) {
  if (name.starts_with("troupe.")) {
    fail(Error::invalid_argument, fmt::format("'{}': names that begin with 'troupe.' are the library's own", name));
  }
}

Named Names::find(const std::string& name, const Named& wanted) {
  const std::scoped_lock lock(mutex);
  const auto found = entries.find(name);
  if (found == entries.end()) fail(Error::no_such_name, fmt::format("nothing is named '{}'", name));
  if (const Named& entry = found->second; entry.kind != wanted.kind || entry.of != wanted.of) {
    fail(Error::no_such_name,
         fmt::format("'{}' is a {}<{}>, not a {}<{}>", name, entry.kind, entry.of, wanted.kind, wanted.of));
  }
  return found->second;
}

void Names::set(const std::string& name, const Named& entry) {
  const std::scoped_lock lock(mutex);
  Named& place = entries[name];
  if (place.kind == "Topic") fail(Error::invalid_argument, fmt::format("'{}' is the name of a topic", name));
  place = entry;
}

}  // namespace troupe::detail
