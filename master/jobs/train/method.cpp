#include "master/jobs/train/method.h"

#include <algorithm>
#include <array>

#include "codes/collective/allreduce.h"
#include "lib/base/fail.h"
#include "master/option_table.h"
#include "master/schemes/own_code.h"

namespace firstk {
namespace {

// SGD bounds its steps by the longest row, which takes as long to find as the exact correlations.
constexpr std::array solvers{
    Solver{"auto", prepare_auto, false, "", Decorrelation::where_cheap, true},
    Solver{"sgd", prepare_sgd, true, "", Decorrelation::exact},
    Solver{"admm", prepare_admm, false, "2d-tha", Decorrelation::sampled, false, true}};

/// Empty for an option that all schemes take.
std::vector<const Scheme*> takers_of(const OptionRow& option) {
  std::vector<const Scheme*> takers = schemes(Purpose::train);
  std::erase_if(takers, [&](const Scheme* scheme) { return !scheme->training.takes(option.id); });
  return takers;
}

const Scheme& choose_scheme(const TrainOptions& options) {
  const bool needs_bsp = std::ranges::any_of(solvers, [&](const Solver& solver) {
    return solver.name == options.solver && !solver.allreduce.empty();
  });
  if (options.scheme.empty()) return find_scheme(needs_bsp ? "bsp" : "steered", Purpose::train);
  const Scheme& scheme = find_scheme(options.scheme, Purpose::train);
  if (needs_bsp && scheme.name != "bsp") {
    fail<InputError>("@solver='{}' waits for every worker; leave out @scheme='{}', or give bsp",
                     options.solver, scheme.name);
  }
  return scheme;
}

void check_allreduce(const TrainOptions& options, const Solver& solver) {
  const std::string_view name = solver.allreduce_under(options);
  if (!name.empty() && !solver.stochastic && solver.allreduce.empty()) {
    fail<InputError>("@allreduce has no effect with {}; give @solver='sgd' or admm",
                     option_name("solver", solver.name));
  }
  const bool grouped = !name.empty() && find_allreduce(name).grouped;
  if (options.group_size && !grouped) {
    fail<InputError>(
        "@group_size has no effect here; leave it out, or give @allreduce='2d-hra' or 2d-tha");
  }
}

const Solver& choose_solver(const TrainOptions& options, const Scheme& scheme) {
  const bool exact = scheme.training.exact;
  for (const Solver& solver : solvers) {
    const bool suits = exact || solver.stochastic;
    if (suits && (options.solver.empty() || options.solver == solver.name)) return solver;
    if (options.solver == solver.name) {
      fail<InputError>(
          "{} needs exact gradients, which @scheme='{}' does not give; use @solver='sgd'",
          option_name("solver", solver.name), scheme.name);
    }
  }
  fail<InputError>("there is no solver '{}'; choose auto, sgd or admm", options.solver);
}

void check_values(const TrainOptions& options) {
  check_ranges(options);
  if (options.tweedie_power && options.loss != Loss::tweedie)
    fail<InputError>("@tweedie_power has no effect here; leave it out, or give @loss='tweedie'");
  if (options.cv && options.l1 == 0 && options.l2 == 0)
    fail<InputError>("@cv chooses the strength of a penalty, and there is none; leave out @l2");
  if (options.standard_errors && (options.cv || options.l1 > 0 || options.l2 > 0))
    fail<InputError>(
        "@standard_errors do not apply under a penalty, which biases the weights; leave out @l1, "
        "@l2 and @cv");
  if (options.epochs && options.steps) {
    fail<InputError>("@epochs and @steps both set the length of the fit; leave one out");
  }
  if (!options.schedule.empty() && options.schedule != "cosine" && options.schedule != "constant") {
    fail<InputError>("there is no schedule '{}'; choose cosine or constant", options.schedule);
  }
}

void refuse_ignored(TrainOptions options, const Solver& solver) {
  for (const OptionRow& option : option_table(options)) {
    if (!option.traits.only_for_sgd || !option.is_set() || solver.stochastic) continue;
    fail<InputError>("{} has no effect with {}; leave it out, or give @solver='sgd'",
                     option_name(option.id), option_name("solver", solver.name));
  }
}

void check_model(const TrainOptions& options, bool custom) {
  if (!custom && options.loss == Loss::custom) {
    fail<InputError>("Loss::custom only marks a fit; pass the CustomModel itself to train");
  }
  if (custom && (options.loss.value_or(Loss::custom) != Loss::custom || !options.intercept ||
                 options.validate != nullptr || options.cv)) {
    fail<InputError>(
        "loss, intercept, validate and cv have no effect on a custom model; leave them out");
  }
}

}  // namespace

void refuse_options_of_other_schemes(TrainOptions options, std::span<const Scheme* const> chosen) {
  for (const OptionRow& option : option_table(options)) {
    const std::vector<const Scheme*> takers = takers_of(option);
    const auto takes_it = [&](const Scheme* scheme) { return scheme->training.takes(option.id); };
    if (takers.empty() || !option.is_set() || std::ranges::any_of(chosen, takes_it)) continue;
    fail<InputError>("{} has no effect with @scheme='{}'; leave it out, or choose one of {}",
                     option_name(option.id), names_of(chosen), names_of(takers));
  }
}

TrainOptions only_for(const Scheme& scheme, TrainOptions options) {
  options.scheme = scheme.name;
  for (const OptionRow& option : option_table(options)) {
    if (!scheme.training.takes(option.id) && !takers_of(option).empty()) option.unset();
  }
  if (!scheme.training.takes("allreduce")) options.group_size.reset();
  return options;
}

Method choose_method(const TrainOptions& options, const Settings& settings, bool custom) {
  const Scheme& scheme = choose_scheme(options);
  const Solver& solver = choose_solver(options, scheme);
  check_values(options);
  refuse_options_of_other_schemes(options, std::array{&scheme});
  refuse_ignored(options, solver);
  check_allreduce(options, solver);
  if (options.standard_errors && !solver.sums_hessians) {
    fail<InputError>(
        "@standard_errors hold only at the very optimum, which {} does not reach; use "
        "@solver='auto' and an exact @scheme",
        option_name("solver", solver.name));
  }
  check_model(options, custom);
  check_checkpoint_options(options.checkpoint);
  GradientRequest request;
  request.workers = settings.workers;
  request.tolerate = settings.tolerate;
  request.seed = settings.seed;
  request.entries_before = [](std::size_t /*chunk*/) { return std::size_t{0}; };
  request.options = options;
  // A plan for no data at all already refuses an impossible placement.
  if (const auto survival = scheme.training.plan(request).survival)
    require_survival(*survival, settings);
  return {scheme, solver, std::move(request)};
}

}  // namespace firstk
