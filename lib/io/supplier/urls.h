#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "lib/io/common/byte_sink.h"

// Files that the supplier reads through fsspec. These functions throw what `ask_supplier` does.

namespace firstk {

/// Whether it starts with a scheme, as s3:// does.
bool is_url(std::string_view name);

/// Throws InputError for a URL that may hold a credential, and does not quote that.
void refuse_credentials_in(const std::string& name);

/// A message whose URLs have lost their passwords and queries.
std::string without_credentials(std::string_view message);

struct UrlListing {
  bool is_folder = false;
  /// The file itself, all files at any depth in the folder, or those that match the pattern.
  std::vector<std::string> files;
};
UrlListing list_url(const std::string& url);

struct UrlFacts {
  std::uint64_t bytes = 0;
  /// Changes with the content, as an ETag does. It may be empty.
  std::string version;
};
UrlFacts describe_url(const std::string& url);

/// The bytes from `begin` to `end`, or to the file's end if that comes first.
Bytes read_url(const std::string& url, std::uint64_t begin, std::uint64_t end,
               const ByteSink::Watch& watch = nullptr);

}  // namespace firstk
