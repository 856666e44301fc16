#include "lib/io/table/dialect.h"

#include <array>

#include "lib/base/fail.h"
#include "lib/io/common/text.h"
#include "lib/io/common/text_file.h"

namespace firstk {
namespace {

struct Separator {
  char letter;
  std::string_view name;
};

constexpr std::array separators{Separator{',', "comma"}, Separator{';', "semicolon"},
                                Separator{'\t', "tab"}, Separator{'|', "bar"},
                                Separator{' ', "space"}};

char separator_named(const std::string& name) {
  for (const Separator& separator : separators) {
    if (name == separator.name || name == std::string(1, separator.letter)) return separator.letter;
  }
  if (name == "\\t") return '\t';
  if (name.size() == 1 &&
      std::string_view("!$%&*/:=@\\^_`~").find(name[0]) != std::string_view::npos) {
    return name[0];
  }
  fail<InputError>(
      "@separator is {}; give comma, semicolon, tab, space, or one mark such as '|' or ':'",
      excerpt(name));
}

bool has_sep_line(std::string_view text) {
  return text.size() > 5 && lower_case(text.substr(0, 4)) == "sep=" && is_line_end(text[5]) &&
         std::string_view(",;\t| ").find(text[4]) != std::string_view::npos;
}

}  // namespace

Dialect::Dialect(const ReadOptions& options, std::string_view text) : header(options.header) {
  if (has_sep_line(text)) separator = text[4];
  if (!options.separator.empty()) separator = separator_named(options.separator);
  if (options.decimal == "point" || options.decimal == ".") decimal_mark = '.';
  if (options.decimal == "comma" || options.decimal == ",") decimal_mark = ',';
  if (!options.decimal.empty() && !decimal_mark) {
    fail<InputError>("@decimal is {}; give point or comma", excerpt(options.decimal));
  }
  if (options.skip_lines.value_or(0) < 0) fail<InputError>("@skip_lines must be 0 or more");
  if (options.skip_lines) skip_lines = static_cast<std::size_t>(*options.skip_lines);
}

std::string_view Dialect::without_preamble(std::string_view text) const {
  for (std::size_t line = 0; line < skip_lines && !text.empty(); ++line) take_line(text);
  if (has_sep_line(text)) take_line(text);
  return text;
}

std::string name_of_separator(char separator) {
  for (const Separator& known : separators) {
    if (known.letter == separator) return fmt::format("{}s", known.name);
  }
  return fmt::format("'{}'", separator);
}

void refuse_idle_options(const std::string& name, const ReadOptions& options, DataFormat format) {
  constexpr std::array<std::string_view, 4> formats{"a table", "a LIBSVM file", "a matrix file",
                                                    "Parquet"};
  const auto refuse_if = [&](bool given, std::string_view option, std::string_view takers) {
    if (!given) return;
    fail<InputError>("{}: {} applies only to {}, and this is {}; leave the option out", name,
                     option, takers, formats.at(static_cast<std::size_t>(format)));
  };
  const bool is_parquet = format == DataFormat::parquet;
  refuse_if((format == DataFormat::matrix || is_parquet) && !options.format.empty(),
            option_name("format"), "text");
  refuse_if(format != DataFormat::libsvm && options.index_base, option_name("index_base"),
            "LIBSVM files");
  if (format == DataFormat::table) return;
  refuse_if(!is_parquet && !options.label.empty(), option_name("label"), "tables");
  refuse_if(!is_parquet && !options.ignore.empty(), option_name("ignore"), "tables");
  refuse_if(!is_parquet && options.drop_missing, option_name("drop_missing"), "tables");
  refuse_if(!is_parquet && !options.offset.empty(), option_name("offset"), "tables");
  refuse_if(!is_parquet && !options.exposure.empty(), option_name("exposure"), "tables");
  refuse_if(!is_parquet && !options.categorical.empty(), option_name("categorical"), "tables");
  refuse_if(!is_parquet && options.hash, option_name("hash"), "tables");
  const std::string_view tables = is_parquet ? "tables of text" : "tables";
  refuse_if(!options.separator.empty(), option_name("separator"), tables);
  refuse_if(!options.decimal.empty(), option_name("decimal"), tables);
  refuse_if(options.header.has_value(), option_name("header"), tables);
  refuse_if(options.skip_lines.has_value(), option_name("skip_lines"), tables);
}

}  // namespace firstk
