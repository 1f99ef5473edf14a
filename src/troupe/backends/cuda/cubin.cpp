#include <troupe/backends/cuda/cubin.hpp>

#include <elf.h>

#include <troupe/core/error.hpp>

namespace troupe::detail::cuda {
namespace {

std::string_view stretch_of(std::string_view bytes, std::size_t offset, std::size_t size) {
  if (offset > bytes.size() || size > bytes.size() - offset) fail(Error::compile_error, "the cubin is cut short");
  return bytes.substr(offset, size);
}

template <class Record>
Record record_at(std::string_view bytes, std::size_t offset) {
  Record record{};
  stretch_of(bytes, offset, sizeof record).copy(reinterpret_cast<char*>(&record), sizeof record);
  return record;
}

}  // namespace

std::string_view initial_value(std::string_view cubin, std::string_view variable) {
  const auto file = record_at<Elf64_Ehdr>(cubin, 0);
  const auto section = [&](std::size_t i) { return record_at<Elf64_Shdr>(cubin, file.e_shoff + i * file.e_shentsize); };
  const auto contents = [&](const Elf64_Shdr& of) { return stretch_of(cubin, of.sh_offset, of.sh_size); };
  const std::string wanted = std::string(variable) + '\0';

  for (std::size_t i = 0; i < file.e_shnum; ++i) {
    const Elf64_Shdr table = section(i);
    if (table.sh_type != SHT_SYMTAB) continue;
    const std::string_view names = contents(section(table.sh_link));
    for (std::size_t at = 0; at < table.sh_size; at += sizeof(Elf64_Sym)) {
      const auto symbol = record_at<Elf64_Sym>(contents(table), at);
      if (symbol.st_name < names.size() && names.substr(symbol.st_name).starts_with(wanted)) {
        const Elf64_Shdr home = section(symbol.st_shndx);
        if (home.sh_type == SHT_NOBITS) return {};
        return stretch_of(contents(home), symbol.st_value - home.sh_addr, symbol.st_size);
      }
    }
  }
  fail(Error::compile_error, "the cubin has no " + std::string(variable));
}

}  // namespace troupe::detail::cuda
