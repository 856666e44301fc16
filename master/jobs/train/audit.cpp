#include "master/jobs/train/audit.h"

#include <algorithm>
#include <numeric>

#include "lib/base/fail.h"
#include "lib/base/input_watch.h"
#include "lib/model/loss.h"
#include "master/jobs/train/audit_poll.h"
#include "master/jobs/train/expected_sum.h"

// All workers get the same few rows, whose sums the master computes too. That needs no second copy
// of any chunk, so it serves every scheme, and a difference points at one worker. Each worker also
// compares the chunks that it has used with their checksums.
//
// Nothing waits for a worker that is silent or gone, and those of an earlier run cannot be asked.
// In such a case the master computes the values on which the verdict rests again.

namespace firstk {
namespace {

using Culprits = std::map<WorkerId, std::string_view>;

constexpr std::string_view wrong_data = "its copy of the data has changed; check its memory";
constexpr std::string_view wrong_arithmetic =
    "its sums differ from the master's; check its processor, its BLAS and its program";
constexpr std::string_view unchecked =
    "it did not answer the check, and the fit had wrong numbers; check its memory and its "
    "processor";

Examples audit_sample(const SolverTask& task) {
  constexpr std::size_t entries = 8192;
  constexpr std::size_t most_rows = 256;
  const TrainingSet& set = task.problem.set();
  const std::size_t rows = 1 + (entries * set.rows() / (set.features().entries() + 1));
  BufferPool pool;
  return set.gather(task.resident.chunks().sample(std::min({rows, most_rows, set.rows()})), pool);
}

std::vector<AuditSum> audit_sums(const SolverTask& task, const Solution* solution) {
  const Problem& problem = task.problem;
  std::vector<AuditSum> sums;
  const auto add_gradient = [&](Vector parameters) {
    const std::size_t outputs = problem.set().outputs();
    const std::size_t width = parameters.size() / outputs;
    sums.push_back({{problem.name()}, dense_block(outputs, width, std::move(parameters))});
  };
  if (solution != nullptr) add_gradient(solution->parameters);
  // A wrong worker may have driven the fit to where every sum overflows.
  if (solution == nullptr || !solution->shortfall.empty()) {
    add_gradient(problem.parameters_at(problem.start()));
  }
  // Only Hessians use BLAS. A small one of the simplest loss tries it.
  if (task.resident.has_summed_hessians()) {
    const std::size_t cols = problem.set().cols();
    CurvatureRequest request{CurvatureRequest::Kind::hessian,
                             std::vector<std::uint64_t>(std::min<std::size_t>(cols, 32))};
    std::iota(request.features.begin(), request.features.end(), 0);
    sums.push_back({{.model = std::string(name_of(Loss::squared)), .curvature = request},
                    dense_block(1, cols + 1, Vector(cols + 1))});
  }
  return sums;
}

Culprits wrong_answers(const Problem& problem, const Audit& order,
                       const std::map<WorkerId, AuditAnswer>& answers) {
  Culprits culprits;
  for (std::size_t i = 0; i < order.sums.size(); ++i) {
    ExpectedSum expected(problem, order.sums[i], {order.features, order.labels, order.weights});
    for (const auto& [worker, answer] : answers) {
      if (!answer.data_is_intact) {
        culprits[worker] = wrong_data;
      } else if (i >= answer.sums.size() || !is_gradient(answer.sums[i], expected.size()) ||
                 !expected.agrees_with(answer.sums[i].values.as<double>())) {
        culprits[worker] = wrong_arithmetic;
      }
    }
  }
  return culprits;
}

bool holds(const Problem& problem, const Premise& premise) {
  const std::size_t outputs = problem.set().outputs();
  const Vector& at = premise.parameters;
  // The same kind of pass as on the workers rounds each row alike.
  const double value =
      premise.of_curvature
          ? problem.local_mean_curvature({}, dense_block(outputs, at.size() / outputs, at)).back()
          : problem.value_at(at);
  // A gradient code's decoding adds errors, and a model of the user's own may sum in float32.
  const double allowed = (problem.linear() ? 1e-7 : 1e-4) * std::abs(value);
  const double error = std::abs(value - premise.value);
  // An exact fit has only rounding errors left, which the objective at the start puts in scale.
  return error <= allowed || value == premise.value ||
         error <= 1e-15 * std::abs(problem.value_at(problem.parameters_at(problem.start())));
}

std::set<WorkerId> workers_to_audit(const SolverTask& task) {
  std::set<WorkerId> workers = task.resident.contributors();
  if (!workers.empty()) return workers;
  const auto lock = task.session.hold();
  for (WorkerId id = 0; id < task.session.master().members().size(); ++id) workers.insert(id);
  return workers;
}

void drop_culprits(Session& session, const Culprits& culprits) {
  const auto lock = session.hold();
  Membership& members = session.master().members();
  std::vector<WorkerId> all;
  std::size_t differing = 0;
  for (const auto& [worker, fault] : culprits) {
    all.push_back(worker);
    differing += fault == wrong_arithmetic && members.present(worker) ? 1 : 0;
  }
  if (differing > 0 && differing == members.count(Membership::Presence::present)) {
    fail<RunError>(
        "the sums of every worker differ from the master's: {}; check that they run the same "
        "program and model, and check this machine",
        members.describe(all));
  }
  for (const auto& [worker, fault] : culprits) {
    members.expel(worker, std::string(fault), session.now());
  }
  const std::string source = all.empty() ? "its checkpoint" : members.describe(all);
  session.settings().log(LogLevel::warning,
                         "starting the fit again, as it has wrong numbers from " + source);
}

}  // namespace

AuditResult audit(const SolverTask& task, const Solution* solution, Seconds length_of_fit) {
  Examples sample = audit_sample(task);
  const Audit order{.data = task.resident.data(),
                    .features = std::move(sample.features),
                    .labels = std::move(sample.labels),
                    .weights = std::move(sample.weights),
                    .sums = audit_sums(task, solution)};
  const Seconds patience =
      std::min(std::max(1.0, length_of_fit), task.session.settings().timeout / 2);
  const std::set<WorkerId> workers = workers_to_audit(task);
  const std::map<WorkerId, AuditAnswer> answers =
      poll_workers(task.session, workers, order, patience);
  Culprits culprits = wrong_answers(task.problem, order, answers);

  const bool all_are_checked = answers.size() == workers.size() && !task.checkpointer.has_resumed();
  const bool verdict_holds =
      all_are_checked || !culprits.empty() || solution == nullptr ||
      std::ranges::all_of(solution->premises, std::bind_front(holds, std::cref(task.problem)));
  // After a resume, the fault may be that of a worker of the earlier run.
  const bool blames_the_silent = !verdict_holds && !task.checkpointer.has_resumed();
  for (const WorkerId worker : workers) {
    if (blames_the_silent && !answers.contains(worker)) culprits[worker] = unchecked;
  }
  require_unchanged_inputs();
  task.problem.set().require_unchanged();
  if (verdict_holds && culprits.empty()) {
    return all_are_checked ? AuditResult::passed : AuditResult::incomplete;
  }
  drop_culprits(task.session, culprits);
  return AuditResult::failed;
}

}  // namespace firstk
