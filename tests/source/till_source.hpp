// The tills' source, in a folder of its own with a cache.
#pragma once

#include <troupe/backends/compile.hpp>

#include "scratch_folder.hpp"
#include "till_rules_text.hpp"
#include "till_text.hpp"

struct TillSource {
  static constexpr std::uint64_t kMarkup = 3;

  TillSource() { folder.write("till.hpp", kTillText); }

  ScratchFolder folder;
  troupe::Source source{.pool = "store::Tills",
                        .file = folder.write("till_rules.hpp", kTillRulesText),
                        .definitions = {"MARKUP=" + std::to_string(kMarkup)}};
  troupe::CacheOptions cache{.folder = folder / "cache"};
};
