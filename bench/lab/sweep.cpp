#include "bench/lab/sweep.h"

#include <cctype>
#include <cmath>

#include "lib/base/cores.h"
#include "lib/base/fail.h"
#include "master/launch/tcp_runtime.h"

namespace firstk::lab {
namespace {

constexpr int usual_workers = 12;

// The plus of 1e+3 separates nothing, and neither does one in a file's name.
std::vector<std::string> specs_of(std::string_view pattern) {
  if (pattern == "calm") return {};
  std::vector<std::string> specs(1);
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    const bool name_follows =
        at + 1 < pattern.size() && std::islower(static_cast<unsigned char>(pattern[at + 1])) != 0;
    if (pattern[at] == '+' && name_follows && !specs.back().starts_with("trace")) {
      specs.emplace_back();
    } else {
      specs.back() += pattern[at];
    }
  }
  return specs;
}

template <class T>
void drop_repeats(std::vector<T>& items) {
  std::vector<T> kept;
  for (T& item : items) {
    if (std::ranges::find(kept, item) == kept.end()) kept.push_back(std::move(item));
  }
  items = std::move(kept);
}

void fill_in_defaults(SweepOptions& options, bool local) {
  if (options.workers.empty()) {
    options.workers = {local ? usual_workers : static_cast<int>(Settings(options.cluster).workers)};
  }
  drop_repeats(options.workers);
  const auto [fewest, most] = std::ranges::minmax(options.workers);
  for (const int tolerate : options.tolerates) {
    std::ignore = Settings({.workers = most, .tolerate = tolerate});
  }
  if (options.tolerates.empty()) {
    options.tolerates = fewest == 1 ? std::vector{0, 1, 2, 3} : std::vector{1, 2, 3};
  }
  if (options.patterns.empty()) {
    options.patterns = {"calm", fmt::format("slow:workers={},factor=5", fewest < 4 ? 1 : 2),
                        "exp:mean=0.5"};
  }
  drop_repeats(options.tolerates);
  drop_repeats(options.patterns);
  drop_repeats(options.schemes);
}

std::vector<Case> cases_at(const Case& setting, std::span<const Scheme* const> schemes,
                           std::span<const int> tolerates) {
  std::vector<Case> cases;
  for (const Scheme* scheme : schemes) {
    Case point = setting;
    point.scheme = scheme->name;
    if (scheme->redundancy == Redundancy::fixed) {
      cases.push_back(point);
      continue;
    }
    for (const int tolerate : tolerates) {
      point.tolerate = tolerate;
      if (point.tolerate < point.workers) cases.push_back(point);
    }
  }
  return cases;
}

}  // namespace

Sweep::Sweep(SweepOptions options, Purpose purpose)
    : options_(std::move(options)), purpose_(purpose) {
  if (options_.repeats < 1) fail<InputError>("@repeats must be at least 1");
  if (options_.unpaced && (options_.cluster.pace || options_.simulation)) {
    fail<InputError>("@no_pace contradicts {}; leave one out",
                     options_.simulation ? option_name("simulate") : option_name("pace"));
  }
  if (options_.simulation && (!local() || options_.cluster.threads)) {
    fail<InputError>("@listen, @launch and @threads have no effect with @simulate; leave one out");
  }
  fill_in_defaults(options_, local());
  if (options_.schemes.empty()) schemes_ = schemes(purpose);
  for (const std::string& name : options_.schemes) schemes_.push_back(&find_scheme(name, purpose));

  for (const int workers : options_.workers) {
    for (const std::string& pattern : options_.patterns) {
      const Case setting{"", std::nullopt, pattern, static_cast<std::size_t>(workers)};
      std::ignore = settings_for(setting, 0);
      groups_.push_back(cases_at(setting, schemes_, options_.tolerates));
    }
  }
  std::erase_if(groups_, [](const std::vector<Case>& group) { return group.empty(); });
}

std::size_t Sweep::most_workers() const {
  return static_cast<std::size_t>(std::ranges::max(options_.workers));
}

void Sweep::run(const Workload& workload, const Listener& listener) {
  const Workload::Facts facts = workload.facts();
  std::optional<double>& pace = options_.cluster.pace;
  if (!pace && local() && !options_.unpaced) pace = default_pace(facts.round_flops);
  results_ = {purpose_ == Purpose::matmul ? "matmul" : "train",
              options_.simulation.has_value(),
              facts.description,
              describe_platform(),
              pace,
              facts.target};
  for (const Scheme* scheme : schemes(purpose_)) results_.known_schemes.emplace_back(scheme->name);

  double runs = 0;
  for (const std::vector<Case>& group : groups_)
    runs += static_cast<double>(group.size()) * options_.repeats;
  double done = 0;
  try {
    for (const std::vector<Case>& group : groups_) {
      const std::size_t first = results_.outcomes.size();
      for (int repeat = 0; repeat < options_.repeats; ++repeat) {
        for (std::size_t index = 0; index < group.size(); ++index, ++done) {
          if (repeat > 0 && results_.outcomes[first + index].failed()) continue;
          if (listener) listener(group[index], done / runs);
          Run run = run_once(workload, group[index], repeat, done + 1 == runs);
          if (repeat == 0) results_.outcomes.push_back({group[index], {}});
          results_.outcomes[first + index].runs.push_back(std::move(run));
        }
      }
    }
  } catch (const std::exception& error) {
    results_.cut_short = error.what();
    throw;
  }
}

bool Sweep::local() const {
  return options_.cluster.listen.empty() && options_.cluster.launch.empty();
}

std::string Sweep::describe_platform() const {
  if (const std::optional<Scenario>& scenario = options_.simulation) {
    return fmt::format("latency {:g} us, {:g} MB/s", scenario->link.latency * 1e6,
                       scenario->link.bytes_per_second / 1e6);
  }
  if (local()) return fmt::format("local workers on {} cores", usable_cores());
  return options_.cluster.launch.empty() ? "workers that dialled in" : "launched workers";
}

// Rounds must be long beside the cost of their messages, and workers that share cores must leave
// each other alone.
double Sweep::default_pace(double round_flops) const {
  constexpr Seconds shortest_round = 0.02;
  constexpr Seconds round_per_worker = 0.001;
  constexpr double gflops_of_a_core = 0.25;
  constexpr double gflops_of_a_simulated_worker = 10;
  const auto workers = static_cast<double>(most_workers());
  const double pace =
      std::min(round_flops / workers / std::max(shortest_round, round_per_worker * workers) / 1e9,
               options_.simulation ? gflops_of_a_simulated_worker
                                   : gflops_of_a_core * usable_cores() / workers);
  // To two digits, so that it can be given again as it is printed.
  const double scale = std::pow(10, 1 - std::floor(std::log10(pace)));
  return std::round(pace * scale) / scale;
}

Settings Sweep::settings_for(const Case& point, int repeat) const {
  ClusterOptions cluster = options_.cluster;
  cluster.workers = static_cast<int>(point.workers);
  cluster.tolerate = static_cast<int>(point.tolerate.value_or(0));
  cluster.straggle = specs_of(point.pattern);
  cluster.seed += static_cast<std::uint64_t>(repeat);
  cluster.trace = repeat == 0;
  Settings settings(cluster);
  settings.fixed_roster = true;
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

Run Sweep::run_once(const Workload& workload, const Case& point, int repeat, bool last) {
  Session session(settings_for(point, repeat),
                  options_.simulation ? simulator(*options_.simulation) : tcp_runtime());
  const bool dial_in = !local() && options_.cluster.launch.empty();
  // They come back to the same port, also where the system chose it.
  if (dial_in) options_.cluster.listen = session.address();
  try {
    session.await_all_workers();
  } catch (const RunError& error) {
    if (!dial_in || results_.outcomes.empty()) throw;
    fail<RunError>("{}; workers serve a whole sweep only with @keep", error.what());
  }
  Run run = measure(workload, session, find_scheme(point.scheme, purpose_));
  if (dial_in && !last) session.lock()->members().abandon();
  return run;
}

}  // namespace firstk::lab
