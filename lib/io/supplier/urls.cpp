#include "lib/io/supplier/urls.h"

#include <algorithm>

#include "lib/base/fail.h"
#include "lib/io/common/input_file.h"
#include "lib/io/common/text.h"
#include "lib/io/supplier/supplier.h"

namespace firstk {
namespace {

// A signed URL has its credential in the query. In other schemes, a question mark is a wildcard.
std::string bare_url(std::string name) {
  const std::size_t scheme = name.find("://");
  if (scheme == std::string::npos) return name;
  const std::size_t start = scheme + 3;
  const bool is_web = lower_case(name.substr(0, start)).find("http") != std::string::npos;
  if (is_web) name = name.substr(0, name.find('?', start));
  const std::size_t at = name.find('@', start);
  const std::size_t slash = name.find('/', start);
  if (at != std::string::npos &&
      (name.find(':', start) < std::min(at, slash) || (is_web && at < slash)))
    name.erase(start, at + 1 - start);
  return name;
}

}  // namespace

bool is_url(std::string_view name) {
  const std::size_t end = name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789+-");
  return end != 0 && end != std::string_view::npos && name.substr(end).starts_with("://");
}

void refuse_credentials_in(const std::string& name) {
  if (bare_url(name) == name) return;
  fail<InputError>(
      "this {} URL has a password or a query, and no credential is sent to workers; give them "
      "their own and leave it out, or have the master read it",
      name.substr(0, name.find("://") + 3));
}

std::string without_credentials(std::string_view message) {
  std::string shown;
  while (!message.empty()) {
    const std::string_view word = message.substr(0, message.find(' '));
    // The punctuation after a URL belongs to the message.
    const std::size_t end = word.find_last_not_of(",:;'\")") + 1;
    const std::size_t next = std::min(word.size() + 1, message.size());
    shown.append(bare_url(std::string(word.substr(0, end)))).append(message, end, next - end);
    message.remove_prefix(next);
  }
  return shown;
}

UrlListing list_url(const std::string& url) {
  UrlListing listing;
  ask_supplier(url, {"list", url}, [&](Fields fields) {
    require_sound_answer(!fields.empty());
    listing.is_folder = as_text(fields[0]) == "folder";
    for (const Bytes& file : fields.subspan(1)) listing.files.emplace_back(as_text(file));
  });
  return listing;
}

UrlFacts describe_url(const std::string& url) {
  UrlFacts facts;
  ask_supplier(url, {"describe", url}, [&](Fields fields) {
    require_sound_answer(fields.size() == 2);
    facts = {number_in(fields[0]), std::string(as_text(fields[1]))};
  });
  return facts;
}

Bytes read_url(const std::string& url, std::uint64_t begin, std::uint64_t end,
               const ByteSink::Watch& watch) {
  ByteSink sink(watch);
  ask_supplier(url, {"read", url, std::to_string(begin), std::to_string(end)}, [&](Fields fields) {
    for (const Bytes& piece : fields) sink.append(as_text(piece));
  });
  return std::move(sink).finish();
}

}  // namespace firstk
