#include "cli/help.h"

#include <fmt/format.h>

#include <string_view>

namespace firstk::cli {
namespace {

std::string help_line(const std::string& name, std::string_view meaning) {
  constexpr std::size_t width = 28;
  if (name.size() >= width) return fmt::format("  {}\n  {:{}}{}\n", name, "", width, meaning);
  return fmt::format("  {:{}}{}\n", name, width, meaning);
}

std::string help_section(std::string_view title, const std::string& lines) {
  return lines.empty() ? "" : fmt::format("{}:\n{}\n", title, lines);
}

}  // namespace

std::string help_text(const Command& command, std::span<const Command> commands) {
  const std::string start = command.name.empty() ? "" : command.name + " ";
  std::string usage = "firstk " + start + "[OPTIONS]";

  std::string positionals;
  std::string options = help_line("-h,--help", "Print this help message and exit");
  if (command.name.empty()) options += help_line("--version", "Print the version and exit");
  for (const Option& option : command.options) {
    if (option.names.starts_with('-')) {
      options += help_line(option.names + " " + option.value_name, option.help);
      continue;
    }
    const bool repeats = std::holds_alternative<std::vector<std::string>*>(option.target);
    const std::string name = option.bare_names() + (repeats ? "..." : "");
    usage += option.is_optional_positional() ? " [" + name + "]" : " " + name;
    positionals += help_line(name, option.help);
  }

  std::string subcommands;
  for (const Command& other : commands) {
    if (other.follows(start)) {
      subcommands += help_line(other.name.substr(start.size()), other.summary);
    }
  }
  if (!subcommands.empty()) usage += " SUBCOMMAND";

  return fmt::format("{}\nUsage: {}\n\n{}{}{}{}\n", command.summary, usage,
                     help_section("Positionals", positionals), help_section("Options", options),
                     help_section("Subcommands", subcommands), command.footer);
}

}  // namespace firstk::cli
