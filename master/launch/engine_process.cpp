#include "master/launch/engine_process.h"

#include <sys/mman.h>

#include <cerrno>
#include <sstream>

#include "lib/base/fail.h"
#include "lib/base/printable.h"

namespace firstk {
namespace {

// Unlike a pipe, it never blocks its writer, nor kills it once we have gone.
Descriptor memory_file(std::string_view content) {
  Descriptor file(memfd_create("firstk-launch", MFD_CLOEXEC));
  if (!file || write(file.get(), content.data(), content.size()) != std::ssize(content)) {
    fail<RunError>("cannot make a file in memory: {}", describe_errno(errno));
  }
  return file;
}

std::string path_of(const Descriptor& file) { return fmt::format("/proc/self/fd/{}", file.get()); }

std::string read_from(const Descriptor& file, std::size_t offset) {
  std::string text(std::size_t{16} << 10U, '\0');
  const ssize_t count = pread(file.get(), text.data(), text.size(), static_cast<off_t>(offset));
  text.resize(count > 0 ? static_cast<std::size_t>(count) : 0);
  return text;
}

// Leaves out blank lines, and the rules that mpirun draws around a message.
std::vector<std::string> worded_lines(const std::string& text) {
  std::vector<std::string> lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream >> std::ws, line);) {
    if (line.find_first_not_of("- \r") == std::string::npos) continue;
    lines.push_back(printable(line.substr(0, line.find_last_not_of(" \r") + 1)));
  }
  return lines;
}

}  // namespace

EngineProcess::EngineProcess(const EngineCall& call)
    : name_(call.name),
      errors_(memory_file("")),
      process_({.command = call.command,
                .environment = call.environment,
                .error_path = path_of(errors_),
                .input_path = path_of(memory_file(call.input)),
                .orphan_signal = SIGTERM}) {}

void EngineProcess::relay(const Settings& settings) {
  std::string text = read_from(errors_, relayed_);
  if (const std::size_t end = text.rfind('\n'); end != std::string::npos) text.resize(end + 1);
  relayed_ += text.size();
  for (const std::string& line : worded_lines(text)) {
    settings.log(LogLevel::detail, fmt::format("from {}: {}", name_, line));
  }
}

std::string EngineProcess::said() const {
  constexpr std::size_t most_quoted = 300;
  std::string text;
  for (const std::string& line : worded_lines(read_from(errors_, 0)))
    text += (text.empty() ? "" : " ") + line;
  if (text.size() > most_quoted) text = text.substr(0, text.rfind(' ', most_quoted)) + " ...";
  return text;
}

std::string EngineProcess::outcome() {
  std::string quote = said();
  if (!quote.empty()) quote.insert(0, ": ");
  if (!ended()) return fmt::format("{} is still running{}", name_, quote);
  return status() < 0 ? fmt::format("{} was killed by signal {}{}", name_, -status(), quote)
                      : fmt::format("{} exited with status {}{}", name_, status(), quote);
}

void EngineProcess::ask_to_end() { process_.kill(SIGTERM); }

}  // namespace firstk
