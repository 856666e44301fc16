#include "master/jobs/train/method.h"

#include <algorithm>
#include <array>

#include "codes/collective/allreduce.h"
#include "lib/base/fail.h"

namespace firstk {
namespace {

// SGD bounds its steps by the longest row, which takes as long to find as the exact correlations.
constexpr std::array solvers{
    Solver{"auto", prepare_auto, false, "", Decorrelation::where_cheap, true},
    Solver{"sgd", prepare_sgd, true, "", Decorrelation::exact},
    Solver{"admm", prepare_admm, false, "2d-tha", Decorrelation::sampled}};

using Given = std::pair<std::string_view, bool>;

/// Visits the options that only some schemes take, each with its name.
void for_each_scheme_option(auto& options, auto visit) {
  visit("--placement", options.placement);
  visit("--wait-for", options.wait_for);
  visit("--deadline", options.deadline);
  visit("--slack", options.slack);
  visit("--lookahead", options.lookahead);
  visit("--allreduce", options.allreduce);
}

bool takes(const Scheme& scheme, std::string_view option) {
  return scheme.training.options.find(option) != std::string_view::npos;
}

const Scheme& choose_scheme(const TrainOptions& options) {
  const bool needs_bsp = std::ranges::any_of(solvers, [&](const Solver& solver) {
    return solver.name == options.solver && !solver.allreduce.empty();
  });
  if (options.scheme.empty()) return find_scheme(needs_bsp ? "bsp" : "steered", Purpose::train);
  const Scheme& scheme = find_scheme(options.scheme, Purpose::train);
  if (needs_bsp && scheme.name != "bsp") {
    fail<InputError>("--solver {} waits for every worker; leave out --scheme {}, or give bsp",
                     options.solver, scheme.name);
  }
  return scheme;
}

void check_allreduce(const TrainOptions& options, const Solver& solver) {
  const std::string_view name = solver.allreduce_under(options);
  if (!name.empty() && !solver.stochastic && solver.allreduce.empty()) {
    fail<InputError>("--allreduce has no effect with --solver {}; give --solver sgd or admm",
                     solver.name);
  }
  const bool grouped = !name.empty() && find_allreduce(name).grouped;
  if (options.group_size && !grouped) {
    fail<InputError>(
        "--group-size has no effect here; leave it out, or give --allreduce 2d-hra or 2d-tha");
  }
}

const Solver& choose_solver(const TrainOptions& options, const Scheme& scheme) {
  const bool exact = scheme.training.exact;
  for (const Solver& solver : solvers) {
    const bool suits = exact || solver.stochastic;
    if (suits && (options.solver.empty() || options.solver == solver.name)) return solver;
    if (options.solver == solver.name) {
      fail<InputError>(
          "--solver {} needs exact gradients, which --scheme {} does not give; use --solver sgd",
          solver.name, scheme.name);
    }
  }
  fail<InputError>("there is no solver '{}'; choose auto, sgd or admm", options.solver);
}

void check_range(std::string_view name, std::optional<double> value, bool zero_too,
                 double below = never) {
  if (!value || ((*value > 0 || (zero_too && *value == 0)) && *value < below)) return;
  fail<InputError>("{} is {}, and must be {}{}", name, *value, zero_too ? "0 or more" : "above 0",
                   below == never ? "" : fmt::format(", and below {}", below));
}

void check_values(const TrainOptions& options) {
  check_range("--l2", options.l2, true);
  check_range("--l1", options.l1, true);
  check_range("--epochs", options.epochs, false);
  check_range("--steps", options.steps, false);
  check_range("--batch", options.batch, false);
  check_range("--slack", options.slack, true);
  check_range("--lookahead", options.lookahead, false, 10'001);
  check_range("--group-size", options.group_size, false);
  check_range("--learning-rate", options.learning_rate, false);
  check_range("--momentum", options.momentum, true, 1);
  check_range("--tol", options.tol, false, 1);
  if (options.epochs && options.steps) {
    fail<InputError>("--epochs and --steps both set the length of the fit; leave one out");
  }
  if (!options.schedule.empty() && options.schedule != "cosine" && options.schedule != "constant") {
    fail<InputError>("there is no schedule '{}'; choose cosine or constant", options.schedule);
  }
}

void refuse_ignored(const TrainOptions& options, const Solver& solver) {
  for (const auto& [name, given] :
       {Given{"--epochs", options.epochs.has_value()}, Given{"--batch", options.batch.has_value()},
        Given{"--learning-rate", options.learning_rate.has_value()},
        Given{"--momentum", options.momentum.has_value()},
        Given{"--schedule", !options.schedule.empty()}}) {
    if (!given || solver.stochastic) continue;
    fail<InputError>("{} has no effect with --solver {}; leave it out, or give --solver sgd", name,
                     solver.name);
  }
}

void check_model(const TrainOptions& options, bool custom) {
  if (!custom && options.loss == Loss::custom) {
    fail<InputError>("Loss::custom only marks a fit; pass the CustomModel itself to train");
  }
  if (custom && (options.loss.value_or(Loss::custom) != Loss::custom || !options.intercept ||
                 options.validate != nullptr)) {
    fail<InputError>(
        "loss, intercept and validate have no effect on a custom model; leave them out");
  }
}

}  // namespace

void refuse_options_of_other_schemes(const TrainOptions& options,
                                     std::span<const Scheme* const> chosen) {
  for_each_scheme_option(options, [&]<class T>(std::string_view name, const T& value) {
    const auto ignores = [&](const Scheme* scheme) { return !takes(*scheme, name); };
    if (value == T{} || !std::ranges::all_of(chosen, ignores)) return;
    std::vector<const Scheme*> takers = schemes(Purpose::train);
    std::erase_if(takers, ignores);
    fail<InputError>("{} has no effect with --scheme {}; leave it out, or choose one of {}", name,
                     names_of(chosen), names_of(takers));
  });
}

TrainOptions only_for(const Scheme& scheme, TrainOptions options) {
  options.scheme = scheme.name;
  for_each_scheme_option(options, [&]<class T>(std::string_view name, T& value) {
    if (!takes(scheme, name)) value = T{};
  });
  if (!takes(scheme, "--allreduce")) options.group_size.reset();
  return options;
}

Method choose_method(const TrainOptions& options, const Settings& settings, bool custom) {
  const Scheme& scheme = choose_scheme(options);
  const Solver& solver = choose_solver(options, scheme);
  check_values(options);
  refuse_options_of_other_schemes(options, std::array{&scheme});
  refuse_ignored(options, solver);
  check_allreduce(options, solver);
  check_model(options, custom);
  check_checkpoint_options(options.checkpoint);
  GradientRequest request;
  request.workers = settings.workers;
  request.tolerate = settings.tolerate;
  request.seed = settings.seed;
  request.entries_before = [](std::size_t /*chunk*/) { return std::size_t{0}; };
  request.placement = options.placement;
  request.wait_for = options.wait_for;
  request.deadline = options.deadline;
  request.slack = options.slack;
  request.lookahead = options.lookahead;
  // A plan for no data at all already refuses an impossible placement.
  scheme.training.plan(request);
  return {scheme, solver, std::move(request)};
}

}  // namespace firstk
