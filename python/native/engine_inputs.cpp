// The methods of Engine for the inputs that stay on the workers.

#include <pybind11/stl.h>

#include "lib/io/common/label_words.h"
#include "lib/model/classes.h"
#include "master/jobs/matmul/spread_matrix.h"
#include "python/native/engine.h"
#include "python/native/models.h"
#include "python/native/options.h"

namespace firstk::python {
namespace {

Loss any_loss(bool has_classes) { return has_classes ? Loss::softmax : Loss::squared; }

Engine::Numbers to_array(const std::vector<double>& numbers) {
  return Engine::Numbers(std::ssize(numbers), numbers.data());
}

/// A string, a float, or an integer of any length.
py::object to_label(const Labels& labels, double value, const std::string& word, bool is_number) {
  if (!is_number) return to_text(word);
  const double number = number_of(labels, value);
  if (number != std::floor(number)) return py::float_(number);
  const bool is_long = may_be_rounded(number) && !word.empty();
  return py::int_(py::str(is_long ? exact_spelling(word, number) : fmt::format("{:.0f}", number)));
}

}  // namespace

py::tuple Engine::keep(int input, const std::function<InputSource()>& source, py::object memory) {
  const std::shared_ptr<SpreadInput> read = call([&] { return cluster_->read(source()); });
  placed_.emplace(input, Placed{memory ? std::move(memory) : py::none(), nullptr, read});
  const Shape& shape = read->shape();
  const py::dtype dtype = with_type(shape.element, []<class T>(T) { return py::dtype::of<T>(); });
  return py::make_tuple(shape.rows, shape.cols, to_dict(read->layout()), dtype,
                        read->has_string_labels(), read->has_offsets());
}

py::tuple Engine::read(int input, const std::string& path, const py::dict& options,
                       bool has_label) {
  const auto chosen = options_from<ReadOptions>(options);
  return keep(input, [&] {
    return InputFiles{path, chosen, has_label ? InputUse::any : InputUse::unlabelled};
  });
}

py::tuple Engine::place(int input, py::handle given) {
  LabelledData data = targets_from(given);
  const py::object features = given.attr("features");
  const Borrowed rows = borrow(features, data.name);
  const auto source = [&] {
    data.features = rows().source;
    return std::move(data);
  };
  return keep(input, source, features);
}

py::tuple Engine::take(
    int input, const std::vector<std::tuple<std::string, std::string, std::uint64_t>>& partitions) {
  InputPartitions all{.name = "X"};
  all.partitions.reserve(partitions.size());
  for (const auto& [handle, host, pid] : partitions) all.partitions.push_back({handle, host, pid});
  return keep(input, [&] { return all; });
}

Borrowed Engine::factor(py::handle matrix, std::string name) {
  if (!py::hasattr(matrix, "number")) return borrow(matrix, std::move(name));
  return [this, number = matrix.attr("number").cast<int>(),
          is_transposed = matrix.attr("is_transposed").cast<bool>()] {
    Factor made;
    cluster_->use_input([&] { made = spread_factor(*placed_.at(number).input, is_transposed); });
    return made;
  };
}

py::tuple Engine::classes(int input, bool as_classes, const std::string& selected) {
  SpreadInput::LabelSummary summary;
  bool has_strings = false;
  call([&] {
    cluster_->use_input([&] {
      SpreadInput& rows = placed_.at(input).input_to_change();
      has_strings = rows.has_string_labels();
      rows.set_reweighting({selected});
      summary = rows.summarize_labels(any_loss(as_classes));
    });
  });
  const Labels& distinct = summary.distinct.labels;
  const bool has_numbers = !has_strings && are_numbers(distinct);
  py::list labels;
  for (const double value : as_classes ? std::span(distinct.values) : std::span<const double>()) {
    const auto spelled = distinct.spellings.find(value);
    const std::string word = spelled != distinct.spellings.end() ? spelled->second : "";
    labels.append(to_label(distinct, value, word, has_numbers));
  }
  const SpoolVector<double>& weights = summary.distinct.weights;
  return py::make_tuple(labels, to_array({weights.begin(), weights.end()}), summary.weight);
}

py::tuple Engine::targets(int input, bool as_classes) {
  SpreadInput::Targets found;
  call([&] {
    cluster_->use_input(
        [&] { found = placed_.at(input).input_to_change().targets(any_loss(as_classes)); });
  });
  return py::make_tuple(to_array(found.labels), to_array(found.weights));
}

Engine::Numbers Engine::scores(int input, const Numbers& vector, bool adds_offsets) {
  std::vector<double> numbers = to_vector(vector);
  call([&] {
    cluster_->use_input([&] {
      numbers =
          placed_.at(input).input->times(std::move(numbers), ProbeArithmetic::real, adds_offsets);
    });
  });
  return to_array(numbers);
}

}  // namespace firstk::python
