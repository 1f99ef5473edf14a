#include <troupe/backends/cuda/supplied_headers.hpp>

#define ZLIB_CONST
#include <zlib.h>

#include <map>
#include <sstream>

#include <troupe/backends/cuda/standard_headers.hpp>
#include <troupe/backends/source/digest.hpp>
#include <troupe/core/error.hpp>

// NOLINTBEGIN(*-avoid-c-arrays): what cmake/PackHeaders.cmake writes, as the build embeds it.
extern "C" const char troupe_header_names[], troupe_header_digest[];
extern "C" const unsigned char troupe_header_texts[], troupe_header_texts_end[];
// NOLINTEND(*-avoid-c-arrays)

namespace troupe::detail::cuda {
namespace {

struct PackedHeaders {
  PackedHeaders() {
    std::istringstream lines(troupe_header_names);
    lines.imbue(std::locale::classic());
    std::string name;
    for (std::size_t size = 0; lines >> name >> size; bytes += size) places[name] = {bytes, size};
  }

  [[nodiscard]] std::string unpack() const {
    constexpr int kGzip = 16 + MAX_WBITS;
    std::string texts(bytes, '\0');
    z_stream stream{};
    stream.next_in = troupe_header_texts;
    stream.avail_in = static_cast<uInt>(troupe_header_texts_end - troupe_header_texts);
    stream.next_out = reinterpret_cast<Bytef*>(texts.data());
    stream.avail_out = static_cast<uInt>(texts.size());
    const bool whole = inflateInit2(&stream, kGzip) == Z_OK && inflate(&stream, Z_FINISH) == Z_STREAM_END;
    inflateEnd(&stream);
    if (!whole || stream.avail_out != 0) fail(Error::no_compiler, "the headers in this program cannot be unpacked");
    return texts;
  }

  std::map<std::string, std::pair<std::size_t, std::size_t>, std::less<>> places;  ///< The offset and size of each.
  std::size_t bytes = 0;
};

const PackedHeaders& packed_headers() {
  static const PackedHeaders packed;
  return packed;
}

}  // namespace

std::vector<SourceFile> supplied_headers() {
  std::vector<SourceFile> headers = standard_headers();
  const std::string texts = packed_headers().unpack();
  for (const auto& [name, place] : packed_headers().places) {
    headers.push_back({name, texts.substr(place.first, place.second)});
  }
  return headers;
}

bool is_supplied(std::string_view header) {
  for (const SourceFile& standard : standard_headers()) {
    if (standard.name == header) return true;
  }
  return packed_headers().places.contains(header);
}

std::string supplied_headers_digest() {
  std::vector<std::string_view> fields{troupe_header_digest};
  for (const SourceFile& header : standard_headers()) fields.insert(fields.end(), {header.name, header.text});
  return digest_of(fields);
}

}  // namespace troupe::detail::cuda
