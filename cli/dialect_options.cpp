#include "cli/dialect_options.h"

#include "firstk/error.h"
#include "lib/base/fail.h"
#include "lib/io/common/text.h"

namespace firstk::cli {

bool DialectArguments::overrides_a_guess() const {
  return !format.empty() || !separator.empty() || !decimal.empty() || !header.empty() ||
         !skip_lines.empty() || !index_base.empty();
}

ReadOptions DialectArguments::applied_to(ReadOptions options, std::size_t input,
                                         std::size_t inputs) const {
  const auto word = [&](std::string_view name, const std::vector<std::string>& given) {
    if (given.size() > inputs) {
      fail<InputError>("{} is given {} times; give it once{}", name, given.size(),
                       inputs > 1 ? ", or once for each input" : "");
    }
    const std::string value = given.empty() ? "" : given[std::min(input, given.size() - 1)];
    return value == "auto" ? "" : value;
  };
  const auto number = [&](std::string_view name, const std::vector<std::string>& given) {
    const std::string value = word(name, given);
    const std::optional<int> parsed = parse_integer<int>(value);
    if (!parsed && !value.empty())
      fail<InputError>("{} is '{}', which is not a whole number", name, value);
    return parsed;
  };
  options.format = word("--format", format);
  options.separator = word("--separator", separator);
  options.decimal = word("--decimal", decimal);
  options.encoding = word("--encoding", encoding);
  options.skip_lines = number("--skip-lines", skip_lines);
  options.index_base = number("--index-base", index_base);
  if (const std::string answer = word("--header", header); !answer.empty()) {
    if (answer != "yes" && answer != "no")
      fail<InputError>("--header is '{}'; give yes or no", answer);
    options.header = answer == "yes";
  }
  return options;
}

void add_dialect_options(std::vector<Option>& options, DialectArguments& arguments) {
  options.insert(
      options.end(),
      {
          {"--format", "table|libsvm", &arguments.format, "Of text [detected; see --verbose]"},
          {"--separator", "NAME", &arguments.separator,
           "comma, semicolon, tab, space or one character [detected]"},
          {"--decimal", "point|comma", &arguments.decimal, "[detected]"},
          {"--header", "yes|no", &arguments.header,
           "Whether a table's first row names it [detected]"},
          {"--skip-lines", "N", &arguments.skip_lines, "Lines of title above a table [detected]"},
          {"--index-base", "0|1", &arguments.index_base, "LIBSVM: the first index [detected]"},
          {"--encoding", "NAME", &arguments.encoding, "Of text, such as UTF-16 or latin1 [UTF-8]"},
      });
}

}  // namespace firstk::cli
