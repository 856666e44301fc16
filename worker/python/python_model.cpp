#include "worker/python/python_model.h"

#include <filesystem>
#include <nlohmann/json.hpp>

#include "lib/base/fail.h"
#include "lib/base/interruption.h"
#include "lib/io/common/input_file.h"
#include "lib/matrix/vector_kernels.h"

namespace firstk {
namespace {

using Json = nlohmann::json;

Json form_of_vector(std::size_t size) { return {{"dtype", "<f8"}, {"shape", Json::array({size})}}; }

/// Returns a vector of `size` numbers. Where that is 0, it finds out their number first.
std::vector<double> call_model(FunctionRunner& runner, const Examples& rows,
                               std::span<const double> parameters, std::size_t size) {
  constexpr Seconds patience = 60;
  // A runner takes one call at a time.
  static Mutex mutex;
  static std::uint64_t calls = 0;
  const Lock lock(mutex);
  const auto await_runner = [&] {
    while (!runner.becomes_idle(patience)) InterruptionScope::poll();
  };
  while (true) {
    const Json description{{"arguments", form_of_vector(parameters.size())},
                           {"result", size == 0 ? Json() : form_of_vector(size)}};
    await_runner();
    runner.begin({{.function = python_model_function,
                   .call = ++calls,
                   .description = description.dump(),
                   .size = size,
                   .has_labels = true},
                  Bytes(std::as_bytes(parameters)),
                  rows},
                 1);
    await_runner();
    if (runner.complaint().empty()) break;
    const Json complaint = Json::parse(runner.complaint(), nullptr, false);
    if (size > 0 || !complaint.contains("form")) {
      fail<RunError>("the model's file has failed: {}",
                     complaint.is_object()
                         ? complaint.value("error", complaint.value("refusal", ""))
                         : runner.complaint());
    }
    size = complaint.at("form").at("shape").at(0);
  }
  const std::span<const double> result = Bytes(runner.result()).as<double>().first(size);
  return {result.begin(), result.end()};
}

Examples examples_of(const Rows& rows) {
  const auto bytes = [](const auto& items) { return Bytes(std::as_bytes(items)); };
  return {{{rows.count, rows.features, Element::float64, !rows.offsets.empty()},
           bytes(rows.values),
           bytes(rows.columns),
           bytes(rows.offsets)},
          bytes(rows.labels),
          bytes(rows.weights)};
}

}  // namespace

DefineFunction read_python_model(const std::string& path) {
  const std::filesystem::path file = std::filesystem::absolute(path);
  const Json needs{{"versions", Json::object()},
                   {"path", Json::array({file.parent_path().string()})},
                   {"source", file.string()}};
  const std::string code = fmt::format(
      "{}\n{}", needs.dump(-1, ' ', true, Json::error_handler_t::replace), as_text(map_file(path)));
  return {python_model_function, Bytes::adopt(std::vector(code.begin(), code.end()))};
}

CustomModel python_model(const std::shared_ptr<FunctionRunner>& runner) {
  const auto value_and_gradient = [runner](const Rows& rows, std::span<const double> parameters,
                                           std::span<double> gradient) {
    if (rows.count == 0) return 0.0;
    const std::vector<double> result =
        call_model(*runner, examples_of(rows), parameters, gradient.size() + 1);
    add_scaled(1, std::span(result).first(gradient.size()), gradient);
    return result.back();
  };
  const auto start = [runner](std::size_t features) {
    return call_model(*runner, examples_of({.features = features}), {}, 0);
  };
  return {std::string(python_model_name), value_and_gradient, start};
}

}  // namespace firstk
