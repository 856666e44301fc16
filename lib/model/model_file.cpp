#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "firstk/model.h"
#include "lib/base/fail.h"
#include "lib/io/common/input_file.h"
#include "lib/io/common/output_file.h"
#include "lib/io/common/text.h"
#include "lib/model/loss.h"
#include "lib/model/model_check.h"
#include "lib/model/model_summary.h"

namespace firstk {
namespace {

using Json = nlohmann::json;

constexpr std::string_view model_kind = "firstk-model";
constexpr int model_format = 2;

// JSON holds only UTF-8, and a file's labels and names may be in another encoding. So that they
// come back as they were, such a text is stored as the list of its bytes.
Json text_to_json(const std::string& text) {
  const Json json = text;
  const bool valid = json.dump(-1, ' ', false, Json::error_handler_t::ignore) ==
                     json.dump(-1, ' ', false, Json::error_handler_t::replace);
  return valid ? json : Json(std::vector<std::uint8_t>(text.begin(), text.end()));
}

std::string dump(const std::vector<std::string>& texts) {
  Json list = Json::array();
  for (const std::string& text : texts) list.push_back(text_to_json(text));
  return list.dump();
}

std::vector<std::string> texts_of(const Json& list) {
  std::vector<std::string> texts;
  for (const Json& item : list.get_ref<const Json::array_t&>()) {
    if (item.is_array()) {
      const auto bytes = item.get<std::vector<std::uint8_t>>();
      texts.emplace_back(bytes.begin(), bytes.end());
    } else {
      texts.push_back(item.get<std::string>());
    }
  }
  return texts;
}

// Millions of weights would take several times their size as a tree of JSON values.
template <class Vector>
void append_numbers(std::string& text, const Vector& numbers) {
  text += '[';
  for (Eigen::Index i = 0; i < numbers.size(); ++i) {
    if (i > 0) text += ", ";
    // Adding zero turns -0 into 0.
    if (std::isfinite(numbers(i))) {
      fmt::format_to(std::back_inserter(text), "{}", numbers(i) + 0.0);
    } else {
      text += "null";
    }
  }
  text += ']';
}

void append_rows(std::string& text, const PlainMatrix& rows) {
  text += '[';
  for (Eigen::Index k = 0; k < rows.rows(); ++k) {
    text += k == 0 ? "\n  " : ",\n  ";
    append_numbers(text, rows.row(k));
  }
  text += ']';
}

void append_layout(std::string& text, const DataLayout& layout) {
  text += fmt::format(R"({{"format": {}, "index_base": {}, "column_names": {}, "column_roles": {})",
                      Json(layout.format).dump(), layout.index_base, dump(layout.column_names),
                      dump(layout.column_roles));
  if (layout.hash_bits > 0) text += fmt::format(", \"hash_bits\": {}", layout.hash_bits);
  for (std::size_t i = 0; i < layout.levels.size(); ++i)
    text += (i == 0 ? ", \"levels\": [\n  " : ",\n  ") + dump(layout.levels[i]);
  text += layout.levels.empty() ? "}" : "]}";
}

void append_path(std::string& text, std::span<const PathPoint> path) {
  for (const PathPoint& point : path) {
    text += &point == path.data() ? " \"path\": [\n  " : ",\n  ";
    text += Json{{"l2", point.l2},
                 {"l1", point.l1},
                 {"held_out_loss", point.held_out_loss},
                 {"error", point.error}}
                .dump();
  }
  if (!path.empty()) text += "],\n";
}

double number_or_nan(const Json& number) { return number.is_null() ? NAN : number.get<double>(); }

PlainVector numbers_of(const Json& list) {
  PlainVector numbers(std::ssize(list));
  std::ranges::transform(list.get_ref<const Json::array_t&>(), numbers.begin(), number_or_nan);
  return numbers;
}

PlainMatrix weights_of(const Json& list) {
  const auto& rows = list.get_ref<const Json::array_t&>();
  for (const Json& row : rows) {
    if (row.size() != rows[0].size()) fail<InputError>("its rows of weights differ in length");
  }
  PlainMatrix weights(std::ssize(rows), rows.empty() ? 0 : std::ssize(rows[0]));
  for (Eigen::Index k = 0; k < weights.rows(); ++k) weights.row(k) = numbers_of(rows[k]);
  return weights;
}

template <class T>
T value_of(const Json& json) {
  return json.get<T>();
}

[[noreturn]] void refuse_type(const char* field) {
  fail<InputError>("its '{}' has a value of the wrong type", field);
}

template <class T>
T field_of(const Json& object, const char* field, T (*read)(const Json&)) {
  if (!object.contains(field)) fail<InputError>("it has no '{}'", field);
  try {
    return read(object.at(field));
  } catch (const Json::exception&) {
    refuse_type(field);
  }
}

template <class T>
void read_if_there(const Json& object, const char* field, T& value,
                   T (*read)(const Json&) = value_of<T>) {
  if (object.contains(field)) value = field_of(object, field, read);
}

std::vector<std::vector<std::string>> levels_of(const Json& lists) {
  std::vector<std::vector<std::string>> levels;
  for (const Json& list : lists.get_ref<const Json::array_t&>()) levels.push_back(texts_of(list));
  return levels;
}

std::vector<PathPoint> path_of(const Json& list) {
  std::vector<PathPoint> path;
  for (const Json& point : list.get_ref<const Json::array_t&>()) {
    const auto number = [&](const char* field) { return number_or_nan(point.at(field)); };
    path.push_back({number("l2"), number("l1"), number("held_out_loss"), number("error")});
  }
  return path;
}

DataLayout layout_of(const Json& data) {
  if (!data.is_object()) refuse_type("data");
  DataLayout layout;
  read_if_there(data, "format", layout.format);
  read_if_there(data, "index_base", layout.index_base);
  read_if_there(data, "column_names", layout.column_names, texts_of);
  read_if_there(data, "column_roles", layout.column_roles, texts_of);
  read_if_there(data, "levels", layout.levels, levels_of);
  read_if_there(data, "hash_bits", layout.hash_bits);
  return layout;
}

Model model_of(const Json& json) {
  Model model;
  const std::string loss = field_of(json, "loss", value_of<std::string>);
  model.loss = loss == name_of(Loss::custom) ? Loss::custom : loss_named(loss);
  read_if_there(json, "name", model.name);
  read_if_there(json, "classes", model.classes, texts_of);
  model.weights = field_of(json, "weights", weights_of);
  model.intercept = field_of(json, "intercept", numbers_of);
  read_if_there(json, "l2", model.l2);
  read_if_there(json, "l1", model.l1);
  read_if_there(json, "data", model.layout, layout_of);
  if (json.contains("tweedie_power"))
    model.tweedie_power = field_of(json, "tweedie_power", value_of<double>);
  read_if_there(json, "total_weight", model.total_weight);
  read_if_there(json, "string_classes", model.has_string_classes);
  read_if_there(json, "standard_errors", model.standard_errors, weights_of);
  read_if_there(json, "intercept_standard_errors", model.intercept_standard_errors, numbers_of);
  if (json.contains("dispersion"))
    model.dispersion = field_of(json, "dispersion", value_of<double>);
  read_if_there(json, "path", model.path, path_of);
  check_consistency(model);
  return model;
}

}  // namespace

std::string Model::to_json() const {
  check_consistency(*this);
  std::string text = fmt::format("{{\"kind\": \"{}\", \"format\": {}, \"loss\": \"{}\",\n",
                                 model_kind, model_format, name_of(loss));
  if (loss == Loss::custom) text += fmt::format(" \"name\": {},\n", Json(name).dump());
  if (tweedie_power) text += fmt::format(" \"tweedie_power\": {},\n", *tweedie_power);
  if (has_string_classes) text += " \"string_classes\": true,\n";
  text += fmt::format(
      " \"classes\": {}, \"l2\": {}, \"l1\": {}, \"total_weight\": {},\n \"data\": ", dump(classes),
      l2, l1, total_weight);
  append_layout(text, layout);
  text += ",\n";
  append_path(text, path);
  if (dispersion) text += fmt::format(" \"dispersion\": {},\n", *dispersion);
  if (standard_errors.rows() > 0) {
    append_numbers(text += " \"intercept_standard_errors\": ", intercept_standard_errors);
    append_rows(text += ",\n \"standard_errors\": ", standard_errors);
    text += ",\n";
  }
  append_numbers(text += " \"intercept\": ", intercept);
  append_rows(text += ",\n \"weights\": ", weights);
  return text + "}\n";
}

std::string Model::summary() const { return summary_of(*this); }

void Model::save(const std::string& file_name) const {
  OutputFile file(file_name);
  file.write(to_json());
  file.commit();
}

Model Model::from_json(std::string_view text) {
  const Json json = Json::parse(without_byte_order_mark(text), nullptr, false);
  if (!json.is_object() || !json.contains("kind") || json["kind"] != model_kind) {
    fail<InputError>("this is not a firstk model, or it was cut short; firstk train writes one");
  }
  if (json.contains("format") && json["format"].is_number() && json["format"] > model_format) {
    fail<InputError>("this model has format {}, which needs a newer firstk", json["format"].dump());
  }
  try {
    return model_of(json);
  } catch (const InputError& error) {
    fail<InputError>("this model is damaged: {}; train it again", error.what());
  }
}

Model Model::load(const std::string& file_name) {
  const Bytes bytes = map_file(file_name);
  try {
    return from_json(as_text(bytes));
  } catch (const InputError& error) {
    fail<InputError>("{}: {}", file_name, error.what());
  }
}

}  // namespace firstk
