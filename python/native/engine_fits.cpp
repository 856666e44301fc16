// The methods of Engine that fit a model.

#include <pybind11/eigen.h>
#include <pybind11/stl.h>

#include "python/native/engine.h"
#include "python/native/models.h"
#include "python/native/options.h"

namespace firstk::python {
namespace {

py::list to_list(std::span<const TriedPenalty> path) {
  using namespace py::literals;
  py::list all;
  for (const TriedPenalty& tried : path) {
    py::list models;
    for (const Model& model : tried.models) models.append(to_dict(model));
    all.append(py::dict("l2"_a = tried.penalty.l2, "l1"_a = tried.penalty.l1,
                        "losses"_a = tried.held_out_losses,
                        "accuracies"_a = tried.held_out_accuracies, "models"_a = models,
                        "passes"_a = tried.passes));
  }
  return all;
}

PathRequest path_from(py::handle given) {
  PathRequest path{
      .splits = {given.attr("splits").cast<std::uint64_t>(),
                 given.attr("seed").cast<std::uint64_t>(), given.attr("roles").cast<std::string>()},
      .unit = static_cast<PathRequest::Unit>(given.attr("unit").cast<int>())};
  for (const auto& [l2, l1] :
       given.attr("penalties").cast<std::vector<std::pair<double, double>>>())
    path.penalties.push_back({l2, l1});
  if (path.splits.count > most_splits)
    fail<InputError>("cv has {} splits, and there can be {}; give fewer", path.splits.count,
                     most_splits);
  return path;
}

}  // namespace

LabelledData targets_from(py::handle rows) {
  const auto numbers = [&](const char* field) {
    return to_vector(rows.attr(field).cast<Engine::Numbers>());
  };
  return {.name = "X",
          .labels = {numbers("labels")},
          .weights = numbers("weights"),
          .layout = layout_from(rows.attr("layout")),
          .offsets = numbers("offsets")};
}

py::tuple Engine::fit(const std::function<ClusterEngine::TrainingData()>& data,
                      const py::dict& options, py::handle request) {
  const auto chosen = options_from<TrainOptions>(options);
  const auto seed = request.attr("seed").cast<std::optional<std::uint64_t>>();
  FitExtras extras{.most_steps = request.attr("most_steps").cast<std::optional<int>>(),
                   .warns = false,
                   .errors_up_to = request.attr("errors_up_to").cast<std::size_t>()};
  Model start;
  if (const py::object given = request.attr("start"); !given.is_none()) {
    std::tie(start.weights, start.intercept) = given.cast<std::pair<PlainMatrix, PlainVector>>();
    extras.start = &start;
  }
  PathRequest path;
  py::object choose = py::none();
  if (const py::object given = request.attr("path"); !given.is_none()) {
    extras.path = &(path = path_from(given));
    choose = given.attr("choose");
  }
  if (!choose.is_none()) {
    path.choose = [&](std::span<const TriedPenalty> tried) {
      std::size_t best = 0;
      released_->with_gil([&] { best = choose(to_list(tried)).cast<std::size_t>(); });
      return best;
    };
  }
  const Trained trained = call([&] { return cluster_->train(data(), chosen, extras, seed); });
  return py::make_tuple(to_dict(trained.model), trained.steps, trained.shortfall,
                        to_list(trained.path.tried), trained.path.chosen);
}

py::tuple Engine::train(py::handle rows, const py::dict& options, py::handle request) {
  LabelledData data = targets_from(rows);
  const Borrowed features = borrow(rows.attr("features"), data.name);
  const auto whole = [&] {
    data.features = features().source;
    return &data;
  };
  return fit(whole, options, request);
}

py::tuple Engine::train_on(int input, std::string selected, const Numbers& class_weights,
                           const py::dict& options, py::handle request) {
  const Reweighting reweighting{std::move(selected), to_vector(class_weights)};
  const auto reweighted = [&] {
    cluster_->use_input([&] { placed_.at(input).input_to_change().set_reweighting(reweighting); });
    return placed_.at(input).input.get();
  };
  return fit(reweighted, options, request);
}

}  // namespace firstk::python
