#include <troupe/backends/source/build.hpp>

#include <troupe/backends/source/code_cache.hpp>
#include <troupe/backends/source/digest.hpp>
#include <troupe/backends/source/gather.hpp>

namespace troupe::detail {
namespace {

std::string key_of(const Compiler& compiler, const Unit& unit) {
  const std::string identity = compiler.identity();
  const std::string definitions = std::to_string(unit.definitions.size());
  std::vector<std::string_view> fields{identity, unit.pool, definitions};
  fields.insert(fields.end(), unit.definitions.begin(), unit.definitions.end());
  for (const SourceFile& file : unit.files) fields.insert(fields.end(), {file.name, file.text});
  return digest_of(fields);
}

}  // namespace

Built build(const Compiler& compiler, const Source& source, const CacheOptions& options) {
  const Unit unit = gather(source, compiler);
  const std::string key = key_of(compiler, unit);
  const CodeCache cache(options);
  if (std::optional<std::string> code = cache.find(key)) return {unit.pool, std::move(*code), true};
  std::string code = compiler.compile(unit);
  cache.keep(key, code);
  return {unit.pool, std::move(code), false};
}

}  // namespace troupe::detail
