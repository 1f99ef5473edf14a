// Files for the edge-list reader to read.
#pragma once

#include <unistd.h>
#include <zlib.h>

#include <cstdint>
#include <filesystem>
#include <string>

/// A temporary file with that content, removed with this object. A process has one at a time.
class ScratchFile {
 public:
  enum class Packing : std::uint8_t { plain, gzip };

  explicit ScratchFile(const std::string& content, Packing packing = Packing::plain) {
    gzFile file = gzopen(path_.c_str(), packing == Packing::gzip ? "wb" : "wbT");
    gzwrite(file, content.data(), static_cast<unsigned>(content.size()));
    gzclose(file);
  }
  ScratchFile(const ScratchFile&) = delete;
  ScratchFile& operator=(const ScratchFile&) = delete;
  ~ScratchFile() { unlink(path_.c_str()); }

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_ = std::filesystem::temp_directory_path() / ("troupe-edges-" + std::to_string(getpid()));
};

/// ASCII text as UTF-16 with a byte-order mark.
inline std::string as_utf16(const std::string& text, bool big_endian) {
  std::string bytes = big_endian ? "\xFE\xFF" : "\xFF\xFE";
  for (const char c : text) bytes += big_endian ? std::string{'\0', c} : std::string{c, '\0'};
  return bytes;
}
