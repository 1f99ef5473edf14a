#include <troupe/backends/source/digest.hpp>

#include <openssl/evp.h>

#include <array>
#include <memory>

#include <troupe/core/error.hpp>

namespace troupe::detail {

std::string digest_of(const std::vector<std::string_view>& fields) {
  const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> context(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  const auto add = [&](std::string_view text) {
    return EVP_DigestUpdate(context.get(), text.data(), text.size()) == 1;
  };
  bool sound = context && EVP_DigestInit_ex(context.get(), EVP_sha256(), nullptr) == 1;
  for (const std::string_view field : fields) sound = sound && add(std::to_string(field.size()) + ':') && add(field);
  std::array<unsigned char, kDigestLetters / 2> bytes{};
  if (!sound || EVP_DigestFinal_ex(context.get(), bytes.data(), nullptr) != 1) {
    fail(Error::no_compiler, "OpenSSL cannot compute SHA-256; check its configuration");
  }

  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string letters;
  for (const unsigned char byte : bytes) letters += {kDigits[byte / 16], kDigits[byte % 16]};
  return letters;
}

}  // namespace troupe::detail
