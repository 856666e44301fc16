#include "cli/console.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <string>

#include "lib/base/fail.h"
#include "lib/io/supplier/urls.h"

namespace firstk::cli {
namespace {

constexpr std::string_view erase_line = "\r\x1b[K";

void put(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stderr); }

bool is_terminal() {
  const char* kind = std::getenv("TERM");
  return isatty(STDERR_FILENO) == 1 && (kind == nullptr || std::string_view(kind) != "dumb");
}

std::size_t terminal_width() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

Console::Console(bool quiet, bool verbose)
    : least_(verbose ? LogLevel::detail : LogLevel::info), terminal_(!quiet && is_terminal()) {
  if (quiet && verbose) fail<InputError>("--quiet and --verbose contradict; leave one out");
  if (quiet) least_ = LogLevel::warning;
}

void Console::log(LogLevel level, std::string_view text) {
  if (level < least_) return;
  const Lock lock(mutex_);
  if (std::exchange(bar_shown_, false)) put(erase_line);
  put(fmt::format("firstk: {}{}\n", level == LogLevel::warning ? "warning: " : "",
                  without_credentials(text)));
}

void Console::show(const Progress& progress) {
  const double width = note_.empty() ? 30 : 10;
  const double fraction = std::clamp(progress.fraction, 0.0, 1.0);
  const std::string filled(static_cast<std::size_t>(fraction * width), '#');
  const std::string line = fmt::format(
      "{} [{:.<{}}] {:3.0f}%  {:.1f} s  {} workers  {}", progress.stage, filled,
      static_cast<int>(width), 100 * fraction, steady_time() - start_, progress.workers, note_);
  const Lock lock(mutex_);
  // A line that wrapped could not be erased.
  put(fmt::format("{}{}", erase_line, line.substr(0, terminal_width() - 1)));
  bar_shown_ = true;
}

void Console::erase_bar() {
  const Lock lock(mutex_);
  if (std::exchange(bar_shown_, false)) put(erase_line);
}

}  // namespace firstk::cli
