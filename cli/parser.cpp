#include <CLI/CLI.hpp>
#include <charconv>

#include "cli/code_file.h"
#include "cli/command.h"
#include "cli/help.h"
#include "cli/output.h"
#include "cli/unknown_word.h"
#include "codes/polynomial/split.h"
#include "lib/base/fail.h"
#include "lib/base/parse.h"
#include "lib/model/loss.h"

namespace firstk::cli {
namespace {

// CLI11's own conversion reads 010 as octal, and wraps negative seeds around.
template <class T>
void convert(const Option& option, const std::string& text, T& value) {
  if constexpr (std::is_same_v<T, std::string>) {
    if (text.empty()) fail<InputError>("{} is empty; give it a value", option.names);
    value = text;
  } else if constexpr (std::is_same_v<T, bool>) {
    if (text != "yes" && text != "no")
      fail<InputError>("{} is '{}'; give yes or no", option.names, text);
    value = text == "yes";
  } else if constexpr (std::is_same_v<T, std::vector<std::string>>) {
    value.push_back(text);
  } else if constexpr (std::is_same_v<T, Loss>) {
    value = loss_named(text);
  } else if constexpr (std::is_same_v<T, Split>) {
    value = parse_split(text);
  } else if constexpr (std::is_same_v<T, CodeMatrix>) {
    value = read_code(text);
  } else if constexpr (std::is_arithmetic_v<T>) {
    const char* end = text.data() + text.size();
    const auto [stop, error] = std::from_chars(text.data(), end, value);
    if (error == std::errc() && stop == end) return;
    fail<InputError>("{} is '{}', which is {}", option.names, text,
                     error == std::errc::result_out_of_range ? "too large"
                     : std::is_floating_point_v<T>           ? "not a number"
                     : std::is_signed_v<T>                   ? "not a whole number"
                                                             : "not a whole number of 0 or more");
  } else {
    convert(option, text, value.emplace());
  }
}

template <class T>
void store(const Option& option, const std::string& text, T* target) {
  convert(option, text, *target);
}

void store(const Option& option, const std::string& text, DefaultOn flag) {
  convert(option, text, *flag.value);
}

void store(const Option& option, const std::string& text, BatchField batch) {
  *batch.rows = text == "all" ? TrainOptions::all_rows : parse_integer<int>(text);
  if (!*batch.rows)
    fail<InputError>("{} is '{}'; give a number of rows, or all", option.names, text);
}

void store(const Option& option, const std::string& text, ReencodeField reencode) {
  *reencode.automatic = text == "auto";
  if (*reencode.automatic) return;
  if (text.find(',') == std::string::npos) {
    fail<InputError>("{} is '{}'; give auto, or a split such as 8,1,1", option.names, text);
  }
  *reencode.split = parse_split(text);
}

template <class Target>
void add(CLI::App& app, const Option& option, Target target) {
  const bool optional = option.is_optional_positional();
  if constexpr (std::is_same_v<Target, bool*>) {
    app.add_flag(option.names, *target);
  } else if constexpr (std::is_same_v<Target, DefaultOn>) {
    app.add_flag_callback(option.names, [target] { *target.value = false; });
  } else if constexpr (std::is_same_v<Target, std::vector<std::string>*>) {
    app.add_option(option.bare_names(), *target)
        ->type_name(option.value_name)
        ->allow_extra_args(optional);
  } else {
    app.add_option_function<std::string>(
           option.bare_names(),
           [&option, target](const std::string& text) { store(option, text, target); })
        ->type_name(option.value_name)
        ->required(!optional && !option.names.starts_with('-'));
  }
}

}  // namespace

void store_value(const Option& option, const std::string& text) {
  std::visit([&](auto target) { store(option, text, target); }, option.target);
}

const Command* parse(std::span<const Command> commands, int argc, char** argv) {
  const Command program{
      .summary =
          "Coded distributed computation: slow and dead workers neither stall a job nor change "
          "its answer.",
      .footer = "Example:\n  firstk matmul A.npy B.npy -o C.npy"};
  CLI::App app("", "firstk");
  app.set_version_flag("--version", "firstk " FIRSTK_VERSION);
  app.require_subcommand(0, 1);
  std::vector<CLI::App*> subcommands;
  for (const Command& command : commands) {
    const std::size_t space = command.name.find(' ');
    CLI::App* parent =
        space == std::string::npos ? &app : app.get_subcommand(command.name.substr(0, space));
    CLI::App* subcommand =
        subcommands.emplace_back(parent->add_subcommand(command.name.substr(space + 1)));
    for (const Option& option : command.options) {
      std::visit([&](auto target) { add(*subcommand, option, target); }, option.target);
    }
  }
  const auto chosen = [&] {
    const Command* last = nullptr;
    for (std::size_t index = 0; index < commands.size(); ++index) {
      if (subcommands[index]->parsed()) last = &commands[index];
    }
    return last;
  };
  try {
    std::vector<std::string> words(argv + 1, argv + argc);
    if (!words.empty() && words.front() == "help") {
      words.erase(words.begin());
      words.emplace_back("--help");
    }
    std::ranges::reverse(words);
    app.parse(words);
  } catch (const CLI::CallForHelp&) {
    print_result(help_text(chosen() == nullptr ? program : *chosen(), commands));
    return nullptr;
  } catch (const CLI::Success& request) {
    app.exit(request);
    return nullptr;
  } catch (const CLI::ParseError& error) {
    if (const std::vector<std::string> left = app.remaining(true); !left.empty()) {
      refuse_word(left.front(), chosen(), commands);
    }
    fail<InputError>("{}; see firstk {}--help", error.what(),
                     chosen() == nullptr ? "" : chosen()->name + " ");
  }
  const Command* command = chosen();
  if (command == nullptr || !command->run) refuse_word("", command, commands);
  return command;
}

}  // namespace firstk::cli
