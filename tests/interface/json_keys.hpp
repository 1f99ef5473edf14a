// Checks on the JSON that troupe writes. A later release may write more.
#pragma once

#include <gtest/gtest.h>

#include <nlohmann/json.hpp>
#include <sstream>

namespace user {

using Json = nlohmann::json;

/// The keys have spaces between them.
inline void expect_keys(const Json& object, const std::string& keys) {
  std::istringstream words(keys);
  for (std::string key; words >> key;) EXPECT_TRUE(object.contains(key)) << key << " is not in " << object.dump();
}

}  // namespace user
