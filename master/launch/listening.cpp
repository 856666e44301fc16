#include "master/launch/listening.h"

#include "lib/base/descriptors.h"
#include "lib/base/fail.h"
#include "master/launch/launch_options.h"

namespace firstk {

void require_descriptors(const Settings& settings) {
  // These serve the port, the input, a checkpoint and the start of a process.
  constexpr std::size_t spare = 8;
  // Each command of a template has a file for what it writes.
  const std::size_t each = is_template(settings.launch) ? 2 : 1;
  const std::size_t needed = open_descriptors() + (each * settings.workers) + spare;
  if (needed <= descriptor_limit()) return;
  fail<RunError>(
      "with @workers={} the master needs {} open files, and its limit is {}; raise it with ulimit "
      "-n, or use fewer workers",
      settings.workers, needed, descriptor_limit());
}

void warn_of_loopback(const Settings& settings, const Address& bound) {
  if (!settings.listen || (!bound.host.starts_with("127.") && bound.host != "::1")) return;
  const std::string& name = settings.listen->host;
  if (name == bound.host || name.find("localhost") != std::string::npos) return;
  settings.log(LogLevel::warning, phrase("{} is {} here, which other machines cannot reach; for "
                                         "them, give @listen='0.0.0.0:{}' and a secret",
                                         name, bound.host, settings.listen->port));
}

}  // namespace firstk
