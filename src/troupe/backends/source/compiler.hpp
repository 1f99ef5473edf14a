// What a back end implements to compile pools at run time.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <troupe/core/device.hpp>

namespace troupe::detail {

struct SourceFile {
  std::string name;  ///< As an `#include` spells it.
  std::string text;
};

/// All of the application's that a compiler gets. It reads nothing from the disk.
struct Unit {
  std::string pool;
  std::vector<std::string> definitions;
  std::vector<SourceFile> files;  ///< The source, and then what it includes.
};

/// For one model of device. Every function throws `troupe::Exception` on failure.
class Compiler {
 public:
  virtual ~Compiler() = default;

  /// All that decides the code apart from the unit: the compiler's version, its options and its headers.
  [[nodiscard]] virtual std::string identity() const = 0;
  /// Whether it has that header itself.
  [[nodiscard]] virtual bool supplies(std::string_view header) const = 0;
  [[nodiscard]] virtual std::string compile(const Unit& unit) const = 0;
  /// The pool's `interface_text`, as the code has it.
  [[nodiscard]] virtual std::string_view interface_in(std::string_view code) const = 0;
};

/// Throws `no_compiler` if NVRTC cannot be loaded.
std::unique_ptr<Compiler> cuda_compiler(const Device& device);

}  // namespace troupe::detail
