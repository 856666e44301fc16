#include "lib/wire/address.h"

#include <strings.h>
#include <unistd.h>

#include <array>

#include "lib/base/fail.h"
#include "lib/base/parse.h"

namespace firstk {

Address Address::parse(std::string_view text) {
  const std::size_t colon = text.rfind(':');
  if (colon != std::string_view::npos && colon > 0) {
    std::string_view host = text.substr(0, colon);
    if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
    const auto port = parse_strictly<std::uint16_t>(text.substr(colon + 1));
    if (port && !host.empty() && host.find('/') == std::string_view::npos) {
      return {std::string(host), *port};
    }
  }
  fail<InputError>("'{}' is not an address; write HOST:PORT, such as 127.0.0.1:7070", text);
}

std::string Address::text() const {
  const bool ipv6 = host.find(':') != std::string::npos;
  return ipv6 ? fmt::format("[{}]:{}", host, port) : fmt::format("{}:{}", host, port);
}

std::string host_name() {
  std::array<char, 256> name{};
  return gethostname(name.data(), name.size() - 1) == 0 ? name.data() : "unknown";
}

bool is_own_name(std::string_view host) {
  const auto bare = [](std::string_view name) {
    return std::string(name.substr(0, name.find('.')));
  };
  const std::string own = bare(host_name());
  return own != "localhost" && strcasecmp(own.c_str(), bare(host).c_str()) == 0;
}

}  // namespace firstk
