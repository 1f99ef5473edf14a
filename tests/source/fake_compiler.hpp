// A compiler that takes no time.
#pragma once

#include <troupe/backends/source/compiler.hpp>

/// Its code is the text of all the files, and it has the one header <supplied>.
struct FakeCompiler final : troupe::detail::Compiler {
  [[nodiscard]] std::string identity() const override { return version; }
  [[nodiscard]] bool supplies(std::string_view header) const override { return header == "supplied"; }
  [[nodiscard]] std::string compile(const troupe::detail::Unit& unit) const override {
    std::string code;
    for (const auto& file : unit.files) code += file.text;
    return code;
  }
  [[nodiscard]] std::string_view interface_in(std::string_view code) const override { return code; }

  std::string version = "1";
};
