#include <troupe/core/checkpoint/file.hpp>

#include <spdlog/fmt/fmt.h>
#include <zlib.h>

#include <bit>
#include <fstream>

#include <troupe/core/checkpoint/manifest.hpp>
#include <troupe/core/error.hpp>

namespace troupe::detail {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::array<char, 8> kMagic{'\x89', 'T', 'R', 'O', 'U', 'P', 'E', '\n'};
constexpr u64 kFormatVersion = 1;
constexpr u64 kStoredPageBytes = kPageBytes + sizeof(u64) + sizeof(u32);

struct FileHeader {
  std::array<char, 8> magic;
  u64 version;
  u64 manifest_bytes;
  u64 pages;
};

u32 extend_crc(u32 crc, std::span<const std::byte> bytes) {
  return bytes.empty() ? crc
                       : static_cast<u32>(crc32_z(crc, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
}

class Reader {
 public:
  explicit Reader(const std::filesystem::path& path) : path_(path.string()) {
    std::error_code error;
    size = std::filesystem::file_size(path, error);
    if (error) fail(Error::file_error, fmt::format("reading {}: {}", path_, error.message()));
    file_.open(path, std::ios::binary);
    // A writer may have replaced the file since its size was read.
    if (file_.seekg(0, std::ios::end)) size = static_cast<u64>(file_.tellg());
    require(file_.seekg(0).good());
  }

  void read(std::span<std::byte> to) {
    require(file_.read(reinterpret_cast<char*>(to.data()), static_cast<std::streamsize>(to.size())).good());
    crc_ = extend_crc(crc_, to);
  }

  void check_crc(const char* section) {
    const u32 expected = crc_;
    u32 stored = 0;
    read(std::as_writable_bytes(std::span(&stored, 1)));
    crc_ = 0;
    if (stored != expected) refuse(fmt::format("is damaged: the checksum of its {} is wrong", section));
  }

  [[noreturn]] void refuse(const std::string& why) const { fail(Error::bad_checkpoint, path_ + " " + why); }

  u64 size;

 private:
  void require(bool succeeded) const {
    if (!succeeded)
      fail(Error::file_error, fmt::format("reading {}: {}", path_, std::generic_category().message(errno)));
  }

  std::string path_;
  std::ifstream file_;
  u32 crc_ = 0;
};

FileHeader read_header(Reader& reader) {
  constexpr u64 kFrameBytes = sizeof(FileHeader) + 3 * sizeof(u32);
  FileHeader header{};
  if (reader.size == 0) reader.refuse("is empty");
  reader.read(std::as_writable_bytes(std::span(&header, 1)).first(std::min<u64>(reader.size, sizeof header)));
  if (header.magic != kMagic) reader.refuse("is not a troupe checkpoint");
  if (reader.size < kFrameBytes) reader.refuse("is damaged: it ends within its header");
  reader.check_crc("header");
  if (header.version != kFormatVersion) {
    reader.refuse(
        fmt::format("has format version {}, and this troupe reads version {}", header.version, kFormatVersion));
  }
  const u64 expected = kFrameBytes + header.manifest_bytes + header.pages * kStoredPageBytes;
  if (header.manifest_bytes > reader.size || reader.size != expected) {
    reader.refuse(fmt::format("is damaged: it has {} bytes and should have {}", reader.size, expected));
  }
  return header;
}

}  // namespace

void write_checkpoint(AtomicFile& file, const Contents& contents, const Image& image) {
  const std::vector<PageRun> runs = taken_runs(image.page_map());
  const std::vector<u8> manifest = encode_manifest(contents, runs);
  FileHeader header{kMagic, kFormatVersion, manifest.size(), 0};
  for (const PageRun& run : runs) header.pages += run.count;

  u32 crc = 0;
  const auto write = [&](std::span<const std::byte> bytes) {
    file.write(bytes);
    crc = extend_crc(crc, bytes);
  };
  const auto end_section = [&] {
    file.write(std::as_bytes(std::span(&crc, 1)));
    crc = 0;
  };
  write(std::as_bytes(std::span(&header, 1)));
  end_section();
  write(std::as_bytes(std::span(manifest)));
  end_section();
  for (const PageRun& run : runs) {
    for (const ByteRun& piece : image.bytes_of(run)) write(image.bytes(piece));
  }
  end_section();
  file.commit();
}

Contents read_checkpoint(const std::filesystem::path& path, Image& image) {
  Reader reader(path);
  std::vector<u8> manifest(read_header(reader).manifest_bytes);
  reader.read(std::as_writable_bytes(std::span(manifest)));
  reader.check_crc("manifest");
  Contents contents;
  std::vector<PageRun> runs;
  try {
    decode_manifest(manifest, contents, runs);
  } catch (const std::exception& error) {
    reader.refuse(fmt::format("is damaged: {}", error.what()));
  }
  for (const PageRun& run : runs) {
    // Refs are places in the arena, so nothing can be moved down to fit.
    if (u64{run.first} + run.count > image.world.pages) {
      fail(Error::out_of_memory, fmt::format("restore: {} needs the memory_limit that it was saved with, {} bytes",
                                             path.string(), contents.memory_limit));
    }
    mark_taken(image.page_map(), run);
    for (const ByteRun& piece : image.bytes_of(run)) reader.read(image.bytes(piece));
  }
  reader.check_crc("pages");
  return contents;
}

}  // namespace troupe::detail
