#include "master/jobs/train/audit.h"

#include <algorithm>
#include <numeric>

#include "lib/base/fail.h"
#include "lib/base/input_watch.h"
#include "lib/model/loss.h"
#include "lib/wire/packing.h"
#include "master/jobs/train/audit_poll.h"
#include "master/jobs/train/evaluator.h"
#include "master/jobs/train/expected_sum.h"

// All workers get the same few rows, whose sums the master computes too. That needs no second copy
// of any chunk, so it serves every scheme, and a difference points at one worker. Each worker also
// compares the chunks that it has used with their checksums.
//
// Nothing waits for a worker that is silent or gone, and those of an earlier run cannot be asked.
// In such a case the workers that have passed compute the values on which the verdict rests again.

namespace firstk {
namespace {

enum class AuditFault : std::uint8_t { wrong_data, wrong_arithmetic, unchecked };
using enum AuditFault;
using Culprits = std::map<WorkerId, AuditFault>;

std::string explain(AuditFault fault) {
  if (fault == wrong_data) return "its copy of the data has changed; check its memory";
  if (fault == wrong_arithmetic)
    return "its sums differ from the master's; check its processor, its BLAS and its program";
  return "it did not answer the check, and the fit had wrong numbers; check its memory and its "
         "processor";
}

std::vector<AuditSum> audit_sums(const SolverTask& task, const AuditSample& sample,
                                 const Solution* solution) {
  const Problem& problem = task.problem;
  std::vector<AuditSum> sums;
  const auto add_gradient = [&](const Vector& parameters) {
    sums.push_back({pack(GradientSpec{problem.name_for_workers()}), sample.parameters(parameters)});
  };
  if (solution != nullptr) add_gradient(solution->parameters);
  // A wrong worker may have driven the fit to where every sum overflows.
  if (solution == nullptr || !solution->shortfall.empty()) {
    add_gradient(problem.cold_parameters());
  }
  // Only Hessians use BLAS. A small one of the simplest loss tries it.
  if (task.resident.has_summed_hessians()) {
    const std::size_t cols = sample.rows().features.cols;
    CurvatureRequest request{CurvatureRequest::Kind::hessian,
                             std::vector<std::uint64_t>(std::min<std::size_t>(cols, 32))};
    std::iota(request.features.begin(), request.features.end(), 0);
    sums.push_back(
        {pack(GradientSpec{.model = std::string(name_of(Loss::squared)), .curvature = request}),
         dense_block(1, cols + 1, Vector(cols + 1))});
  }
  return sums;
}

Culprits wrong_answers(const Problem& problem, const Audit& order,
                       const std::map<WorkerId, AuditAnswer>& answers) {
  Culprits culprits;
  for (std::size_t i = 0; i < order.sums.size(); ++i) {
    ExpectedSum expected(problem, order.sums[i], order.rows);
    for (const auto& [worker, answer] : answers) {
      if (!answer.data_is_intact) {
        culprits[worker] = wrong_data;
      } else if (i >= answer.sums.size() || !TreeSum::is_vector(answer.sums[i], expected.size()) ||
                 !expected.agrees_with(answer.sums[i].values.as<double>())) {
        culprits[worker] = wrong_arithmetic;
      }
    }
  }
  return culprits;
}

bool holds(const Evaluator& evaluator, const Premise& premise) {
  const Problem& problem = evaluator.problem();
  const std::size_t outputs = problem.set().outputs();
  const Vector& at = premise.parameters;
  // The same kind of pass as in the fit rounds each row alike.
  const double value =
      premise.of_curvature
          ? evaluator.mean_curvature({}, dense_block(outputs, at.size() / outputs, at)).back()
          : evaluator.value_at(at);
  // A gradient code's decoding adds errors, and a model of the user's own may sum in float32.
  const double allowed = (problem.linear() ? 1e-7 : 1e-4) * std::abs(value);
  const double error = std::abs(value - premise.value);
  // An exact fit has only rounding errors left, which the objective at the start puts in scale.
  return error <= allowed || value == premise.value ||
         error <= 1e-15 * std::abs(evaluator.value_at_start());
}

std::set<WorkerId> workers_to_audit(const SolverTask& task) {
  std::set<WorkerId> workers = task.resident.contributors();
  if (task.resident.has_run_steps()) return workers;
  const std::size_t all = task.session.lock()->members().size();
  for (WorkerId id = 0; id < all; ++id) workers.insert(id);
  return workers;
}

void drop_culprits(Session& session, const Culprits& culprits) {
  const Session::Locked master = session.lock();
  Membership& members = master->members();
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
    members.expel(worker, explain(fault), session.now());
  }
  const std::string source = all.empty() ? "its checkpoint" : members.describe(all);
  session.settings().log(LogLevel::warning,
                         "starting the fit again, as it has wrong numbers from " + source);
}

}  // namespace

AuditResult audit(const SolverTask& task, const AuditSample& sample, const Solution* solution,
                  Seconds length_of_fit) {
  const Audit order{.data = task.resident.data(),
                    .rows = sample.rows(),
                    .sums = audit_sums(task, sample, solution)};
  const Seconds patience =
      std::min(std::max(1.0, length_of_fit), task.session.settings().timeout / 2);
  const std::set<WorkerId> workers = workers_to_audit(task);
  const std::map<WorkerId, AuditAnswer> answers =
      poll_workers(task.session, workers, order, patience, task.resident.spare_copies());
  Culprits culprits = wrong_answers(task.problem, order, answers);

  const bool all_are_checked = answers.size() == workers.size() && !task.checkpointer.has_resumed();
  ResidentSet::Check check;
  for (const WorkerId worker : workers) {
    // Where nobody has answered, a second try by the same workers is all that can be had.
    if (!answers.empty() && !answers.contains(worker)) check.excluded.insert(worker);
  }
  const Evaluator evaluator(task.problem, task.resident, std::move(check));
  const bool verdict_holds =
      all_are_checked || !culprits.empty() || solution == nullptr ||
      std::ranges::all_of(solution->premises, std::bind_front(holds, std::cref(evaluator)));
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
