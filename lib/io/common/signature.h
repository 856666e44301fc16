#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace firstk {

/// What the first bytes of a file say about it.
enum class Signature : std::uint8_t { plain, npy, gzip, bzip2, xz, zstd, zip, tar };

/// As many as the functions here look at.
inline constexpr std::size_t signature_bytes = 1024;

Signature signature_of(std::string_view content);

/// Such a file is `plain` to the function above.
bool is_parquet(std::string_view content);

/// Throws InputError where content that is `plain` is no text, and says what it seems to be.
void refuse_foreign(const std::string& name, std::string_view content);

}  // namespace firstk
