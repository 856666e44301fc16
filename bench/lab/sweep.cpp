#include "bench/lab/sweep.h"

#include "bench/lab/target.h"
#include "lib/base/cores.h"
#include "lib/base/fail.h"
#include "master/launch/tcp_runtime.h"

namespace firstk::lab {

Sweep::Sweep(SweepOptions options, Purpose purpose)
    : options_(std::move(options)), purpose_(purpose) {
  if (options_.repeats < 1) fail<InputError>("@repeats must be at least 1");
  if (options_.unpaced && (options_.cluster.pace || options_.simulation)) {
    fail<InputError>("@no_pace contradicts {}; leave one out",
                     options_.simulation ? option_name("simulate") : option_name("pace"));
  }
  if (options_.simulation && (!options_.local() || options_.cluster.threads)) {
    fail<InputError>("@listen, @launch and @threads have no effect with @simulate; leave one out");
  }
  fill_in_defaults(options_, purpose);
  if (options_.schemes.empty()) schemes_ = schemes(purpose);
  for (const std::string& name : options_.schemes) schemes_.push_back(&find_scheme(name, purpose));

  for (const int workers : options_.workers) {
    for (const std::string& pattern : options_.patterns) {
      const Case setting{"", std::nullopt, pattern, static_cast<std::size_t>(workers)};
      std::ignore = settings_for(setting, 0);
      groups_.push_back(cases_at(setting, schemes_, options_, purpose));
    }
  }
}

std::size_t Sweep::most_workers() const {
  return static_cast<std::size_t>(std::ranges::max(options_.workers));
}

void Sweep::check(const Workload& workload) {
  if (std::exchange(is_checked_, true)) return;
  workload.check_options(schemes_);
  std::vector<std::pair<Case, std::string>> refused;
  for (std::vector<Case>& group : groups_) {
    for (Case point : std::exchange(group, {})) {
      try {
        workload.complete(point, settings_for(point, 0));
        group.push_back(point);
      } catch (const InputError& error) {
        refused.emplace_back(point, error.what());
        const std::string reason = fmt::format("{}: {}", point.scheme, error.what());
        if (std::ranges::count(results_.left_out, reason) == 0) results_.left_out.push_back(reason);
      }
    }
  }
  std::erase_if(groups_, [](const std::vector<Case>& group) { return group.empty(); });
  require_use_of_each_option(refused);
}

void Sweep::require_use_of_each_option(
    std::span<const std::pair<Case, std::string>> refused) const {
  const auto has_case = [&](const auto& matches) {
    return std::ranges::any_of(groups_, [&](const std::vector<Case>& group) {
      return std::ranges::any_of(group, matches);
    });
  };
  for (const auto& [point, reason] : refused) {
    const auto has_same = [&, &wanted = point](auto field) {
      return has_case([&](const Case& other) { return other.*field == wanted.*field; });
    };
    const bool is_named = !options_.schemes.empty() || point.scheme == own_code_scheme;
    if ((is_named && !has_same(&Case::scheme)) || !has_same(&Case::workers) ||
        (!point.placement.empty() && !has_same(&Case::placement)))
      throw InputError(reason);
  }
  const auto require_taker = [&](bool is_given, std::string_view id) {
    if (!is_given ||
        has_case([&](const Case& point) { return scheme_of(point, purpose_).training.takes(id); }))
      return;
    fail<InputError>("{} has no effect with @scheme='{}'; leave it out, or add is-gc",
                     option_name(id), names_of(schemes_));
  };
  require_taker(!options_.wait_fors.empty(), "wait_for");
  require_taker(!options_.placements.empty(), "placement");
}

void Sweep::run(const Workload& workload, const Listener& listener) {
  check(workload);
  const Workload::Facts facts = workload.facts();
  std::optional<double>& pace = options_.cluster.pace;
  if (!pace && options_.is_paced()) pace = default_pace(facts);
  results_ = {.job = purpose_ == Purpose::matmul ? "matmul" : "train",
              .simulated = options_.simulation.has_value(),
              .workload = facts.description,
              .platform = describe_platform(),
              .pace = pace,
              .target = facts.target,
              .learning_rates = facts.learning_rates,
              .left_out = results_.left_out};
  for (const Scheme* scheme : schemes(purpose_)) results_.known_schemes.emplace_back(scheme->name);

  double runs = 0;
  for (const std::vector<Case>& group : groups_)
    runs += static_cast<double>(group.size()) * options_.repeats;
  double done = 0;
  try {
    for (std::vector<Case>& group : groups_) {
      run_group(workload, group, listener, done, runs);
      done += static_cast<double>(group.size()) * options_.repeats;
    }
  } catch (const std::exception& error) {
    results_.cut_short = error.what();
    throw;
  }
}

void Sweep::run_group(const Workload& workload, std::vector<Case>& group, const Listener& listener,
                      double done, double runs) {
  const std::size_t first = results_.outcomes.size();
  for (int repeat = 0; repeat < options_.repeats; ++repeat) {
    for (std::size_t index = 0; index < group.size(); ++index, ++done) {
      if (repeat > 0 && results_.outcomes[first + index].failed()) continue;
      Case& point = group[index];
      if (listener) listener(point, done / runs);
      if (repeat == 0) point.learning_rate = choose_rate(workload, point);
      Run run = run_once(workload, point, repeat, done + 1 == runs);
      if (repeat == 0) results_.outcomes.push_back({point, {}, flags_of(point, workload.facts())});
      results_.outcomes[first + index].runs.push_back(std::move(run));
    }
  }
}

std::string Sweep::describe_platform() const {
  if (const std::optional<Scenario>& scenario = options_.simulation) {
    return fmt::format("latency {:g} us, {:g} MB/s", scenario->link.latency * 1e6,
                       scenario->link.bytes_per_second / 1e6);
  }
  if (options_.local()) return fmt::format("local workers on {} cores", usable_cores());
  return options_.cluster.launch.empty() ? "workers that dialled in" : "launched workers";
}

// Rounds must be long beside the cost of their messages, and workers that share cores must leave
// each other alone.
double Sweep::default_pace(const Workload::Facts& facts) const {
  constexpr Seconds shortest_round = 0.02;
  constexpr Seconds round_per_worker = 0.001;
  constexpr double gflops_of_a_core = 0.25;
  constexpr double gflops_of_a_simulated_worker = 10;
  const auto workers = static_cast<double>(most_workers());
  // With S = 2, a code computes each row three times. The cores are then half idle.
  const Seconds for_model =
      options_.simulation ? 0 : 6 * facts.real_seconds / std::min<double>(workers, usable_cores());
  const Seconds round = std::max({shortest_round, round_per_worker * workers, for_model});
  return to_two_digits(std::min(facts.round_flops / workers / round / 1e9,
                                options_.simulation ? gflops_of_a_simulated_worker
                                                    : gflops_of_a_core * usable_cores() / workers));
}

Scenario Sweep::scenario_for(const Workload& workload) const {
  Scenario scenario = options_.simulation.value_or(Scenario{});
  scenario.models = workload.facts().models;
  return scenario;
}

Settings Sweep::settings_for(const Case& point, int repeat) const {
  ClusterOptions cluster = options_.cluster;
  cluster.workers = static_cast<int>(point.workers);
  cluster.tolerate = static_cast<int>(point.tolerate.value_or(0));
  cluster.straggle = specs_of(point.pattern);
  cluster.seed += static_cast<std::uint64_t>(repeat);
  cluster.trace = repeat == 0;
  // The pace is known only with the workload, and the patterns are checked before that.
  if (!cluster.pace && options_.is_paced()) cluster.pace = 1;
  Settings settings(cluster);
  settings.fixed_roster = settings.spot == nullptr;
  // A sweep compares schemes at a stated redundancy.
  settings.adds_copies = false;
  // Lost workers and fits that stop early are what a sweep is made of, so they are no news.
  settings.relevel = [is_first = results_.outcomes.empty()](LogTopic topic, LogLevel level) {
    const bool is_news =
        topic == LogTopic::dropped_connection || (topic == LogTopic::listening && is_first);
    return is_news ? level : LogLevel::detail;
  };
  return settings;
}

// The trials have other seeds than the repeats, so that no case is measured on its luckiest draw.
std::optional<double> Sweep::choose_rate(const Workload& workload, const Case& point) const {
  const int trials = std::clamp(options_.repeats, 3, 7) | 1;
  const Workload::Facts facts = workload.facts();
  if (facts.learning_rates.empty() || scheme_of(point, purpose_).training.exact)
    return facts.exact_learning_rate;
  const auto median_merit = [&](double rate) {
    Case trial = point;
    trial.learning_rate = rate;
    std::vector<std::pair<Seconds, double>> merits;
    for (int repeat = options_.repeats; repeat < options_.repeats + trials; ++repeat) {
      Settings settings = settings_for(trial, repeat);
      settings.listen.reset();
      settings.launch.clear();
      if (!settings.pace) settings.pace = default_pace(facts);
      Session session(settings, simulator(scenario_for(workload)));
      session.await_all_workers();
      merits.push_back(merit_of(measure(workload, session, trial)));
    }
    std::ranges::sort(merits);
    return merits[merits.size() / 2];
  };
  std::vector<std::pair<std::pair<Seconds, double>, double>> tried;
  tried.reserve(facts.learning_rates.size());
  for (const double rate : facts.learning_rates) tried.emplace_back(median_merit(rate), rate);
  return std::ranges::min(tried).second;
}

Run Sweep::run_once(const Workload& workload, const Case& point, int repeat, bool last) {
  Session session(settings_for(point, repeat),
                  options_.simulation ? simulator(scenario_for(workload)) : tcp_runtime());
  const bool dial_in = !options_.local() && options_.cluster.launch.empty();
  // They come back to the same port, also where the system chose it.
  if (dial_in) options_.cluster.listen = session.address();
  try {
    session.await_all_workers();
  } catch (const RunError& error) {
    if (!dial_in || results_.outcomes.empty()) throw;
    fail<RunError>("{}; workers serve a whole sweep only with @keep", error.what());
  }
  const Time start = session.now();
  Run run = measure(workload, session, point);
  const std::shared_ptr<const SpotTrace> spot = session.settings().spot;
  if (spot && !spot->events.empty() && session.now() - start < spot->events.front().time) {
    const std::string caveat =
        fmt::format("Under {}, runs ended before any machine came or went. Add a larger speedup.",
                    point.pattern);
    if (std::ranges::count(results_.caveats, caveat) == 0) results_.caveats.push_back(caveat);
  }
  if (dial_in && !last) session.lock()->members().abandon();
  return run;
}

}  // namespace firstk::lab
