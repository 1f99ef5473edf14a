// The lines of a text file, however it was saved.
#pragma once

#include <iconv.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <system_error>

namespace routes {

using Text = std::string_view;
inline constexpr std::size_t kLongestLine = 65'536;

[[noreturn]] inline void refuse(const std::string& cause) { throw std::runtime_error(cause); }

/// The lines of a file, unpacked and as UTF-8.
class Lines {
 public:
  explicit Lines(const std::filesystem::path& path) : file_(gzopen(path.c_str(), "rb"), gzclose) {
    if (!file_) refuse(std::generic_category().message(errno));
    if (std::filesystem::is_directory(path)) refuse("it is a directory, not an edge list");
  }

  // The line stays valid until the next call.
  std::optional<Text> next() {
    for (;;) {
      const Text rest = Text(text_).substr(at_);
      const std::size_t size = std::ranges::find_if(rest, [](char c) { return c == '\n' || c == '\r'; }) - rest.begin();
      if (size > kLongestLine) refuse("the line is longer than " + std::to_string(kLongestLine) + " bytes");
      // One character beyond the line's end tells CR from CRLF.
      if (size + 1 >= rest.size() && read_more()) continue;
      if (at_ == text_.size()) return std::nullopt;
      const Text line = Text(text_).substr(at_, size);
      at_ = std::min(at_ + size + (text_.compare(at_ + size, 2, "\r\n") == 0 ? 2 : 1), text_.size());
      return line;
    }
  }

 private:
  bool read_more() {
    std::string bytes(kLongestLine, '\0');
    const int got = gzread(file_.get(), bytes.data(), kLongestLine);
    if (got <= 0) {
      int status = Z_OK;
      gzerror(file_.get(), &status);
      if (status == Z_ERRNO) refuse(std::generic_category().message(errno));
      if (status != Z_OK) refuse("the gzip data is damaged or cut short");
      if (!undecoded_.empty()) refuse("the UTF-16 text is damaged or cut short");
      return false;
    }
    bytes.resize(got);
    if (gztell(file_.get()) == got && (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF"))) {
      utf16_.reset(iconv_open("UTF-8", "UTF-16"));
    }
    text_.erase(0, at_).append(utf16_ ? decode(bytes) : bytes);
    at_ = 0;
    return true;
  }

  std::string decode(const std::string& bytes) {
    if (undecoded_.size() > 3) refuse("the UTF-16 text is damaged");
    undecoded_ += bytes;
    std::string text(2 * undecoded_.size(), '\0');
    char* in = undecoded_.data();
    char* out = text.data();
    std::size_t left = undecoded_.size();
    std::size_t room = text.size();
    iconv(utf16_.get(), &in, &left, &out, &room);
    undecoded_.erase(0, undecoded_.size() - left);
    return text.erase(text.size() - room);
  }

  std::unique_ptr<gzFile_s, int (*)(gzFile)> file_;
  std::unique_ptr<void, int (*)(iconv_t)> utf16_{nullptr, iconv_close};
  std::string undecoded_, text_;
  std::size_t at_ = 0;
};

}  // namespace routes
