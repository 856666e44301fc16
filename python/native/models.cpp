#include "python/native/models.h"

#include <pybind11/eigen.h>
#include <pybind11/stl.h>

#include "lib/io/categories/feature_map.h"
#include "lib/io/supplier/frame.h"
#include "lib/model/loss.h"
#include "python/native/arrays.h"
#include "python/native/engine.h"

namespace firstk::python {
namespace {

// A name in a model of format 1 need not be UTF-8, and must come back as it was.
py::list to_strings(std::span<const std::string> texts) {
  py::list strings;
  for (const std::string& text : texts)
    strings.append(py::bytes(text).attr("decode")("utf-8", "surrogateescape"));
  return strings;
}

std::vector<std::string> strings_from(py::handle strings) {
  std::vector<std::string> texts;
  for (const py::handle text : strings)
    texts.push_back(text.attr("encode")("utf-8", "surrogateescape").cast<std::string>());
  return texts;
}

/// The features, the layout and any warnings.
py::tuple encode_frame(const py::list& names, const std::vector<py::buffer>& columns,
                       std::size_t rows, const std::optional<py::dict>& model) {
  std::vector<Bytes> fields;
  for (const py::buffer& column : columns) {
    const py::buffer_info info = column.request();
    fields.emplace_back(std::span(static_cast<const std::byte*>(info.ptr),
                                  static_cast<std::size_t>(info.size * info.itemsize)));
  }
  const DataLayout of_model = model ? layout_from(*model) : DataLayout();
  LabelledData data{.name = "X", .layout = {.column_names = strings_from(names)}};
  read_frame(fields, rows, model ? &of_model : nullptr, data);
  std::ranges::replace(data.layout.column_roles, undecided_role, std::string("category"));
  if (!model) judge_categories(data.name, data.layout, rows, data.warnings);
  return py::make_tuple(to_numpy(data.features->read_all()), to_dict(data.layout),
                        to_strings(data.warnings));
}

py::list feature_names(const py::dict& given) {
  const DataLayout layout = layout_from(given);
  const FeatureMap map(layout);
  std::vector<std::string> names(map.size());
  for (std::size_t feature = 0; feature < names.size(); ++feature)
    names[feature] = map.name_of_feature(feature);
  return to_strings(names);
}

}  // namespace

py::dict to_dict(const DataLayout& layout) {
  using namespace py::literals;
  py::list levels;
  for (const std::vector<std::string>& each : layout.levels) levels.append(to_strings(each));
  return py::dict("format"_a = layout.format, "index_base"_a = layout.index_base,
                  "column_names"_a = to_strings(layout.column_names),
                  "column_roles"_a = layout.column_roles, "levels"_a = levels,
                  "hash_bits"_a = layout.hash_bits);
}

DataLayout layout_from(const py::dict& given) {
  DataLayout layout{given["format"].cast<std::string>(), given["index_base"].cast<std::size_t>(),
                    strings_from(given["column_names"]), strings_from(given["column_roles"])};
  for (const py::handle each : given["levels"]) layout.levels.push_back(strings_from(each));
  layout.hash_bits = given["hash_bits"].cast<int>();
  return layout;
}

py::dict to_dict(const Model& model) {
  using namespace py::literals;
  py::list path;
  for (const PathPoint& point : model.path)
    path.append(py::make_tuple(point.l2, point.l1, point.held_out_loss, point.error));
  return py::dict("loss"_a = name_of(model.loss), "classes"_a = to_strings(model.classes),
                  "weights"_a = PlainMatrix(model.weights),
                  "intercept"_a = PlainVector(model.intercept), "l2"_a = model.l2,
                  "l1"_a = model.l1, "layout"_a = to_dict(model.layout),
                  "tweedie_power"_a = model.tweedie_power, "total_weight"_a = model.total_weight,
                  "string_classes"_a = model.has_string_classes,
                  "standard_errors"_a = PlainMatrix(model.standard_errors),
                  "intercept_standard_errors"_a = PlainVector(model.intercept_standard_errors),
                  "dispersion"_a = model.dispersion, "path"_a = path);
}

Model model_from(const py::dict& given) {
  Model model{.loss = loss_named(given["loss"].cast<std::string>()),
              .classes = strings_from(given["classes"]),
              .weights = given["weights"].cast<PlainMatrix>(),
              .intercept = given["intercept"].cast<PlainVector>(),
              .l2 = given["l2"].cast<double>(),
              .l1 = given["l1"].cast<double>(),
              .layout = layout_from(given["layout"]),
              .tweedie_power = given["tweedie_power"].cast<std::optional<double>>(),
              .total_weight = given["total_weight"].cast<double>(),
              .has_string_classes = given["string_classes"].cast<bool>(),
              .standard_errors = given["standard_errors"].cast<PlainMatrix>(),
              .intercept_standard_errors = given["intercept_standard_errors"].cast<PlainVector>(),
              .dispersion = given["dispersion"].cast<std::optional<double>>()};
  for (const auto& [l2, l1, loss, error] : given["path"].cast<std::vector<std::array<double, 4>>>())
    model.path.push_back({l2, l1, loss, error});
  return model;
}

void define_model_functions(py::module_& module) {
  module.def("load_model", [](const std::string& path) { return to_dict(Model::load(path)); });
  module.def("save_model",
             [](const py::dict& model, const std::string& path) { model_from(model).save(path); });
  module.def("summarize_model",
             [](const py::dict& model) { return to_text(model_from(model).summary()); });
  module.def("encode_frame", encode_frame);
  module.def("feature_names", feature_names);
}

}  // namespace firstk::python
