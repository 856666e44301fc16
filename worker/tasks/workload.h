#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "lib/matrix/computation.h"
#include "lib/model/row_function.h"
#include "worker/store/panel_store.h"

namespace firstk {

class FunctionRunner;

/// What a worker computes with.
struct ComputeContext {
  std::size_t threads = 1;
  /// The user's own models, by name.
  std::map<std::string, std::shared_ptr<const RowFunction>> models;
  /// Null in the simulator.
  std::shared_ptr<FunctionRunner> runner;

  void add(const std::vector<CustomModel>& more) {
    for (const CustomModel& model : more) models[model.name] = custom_function(model);
  }
};

struct Work {
  std::unique_ptr<Computation> computation;
  double flops = 0;
  /// False where the unit needs more work after this.
  bool answers = true;
  /// Whether it serves later rounds too. If so, a cancel spares it once it is half done.
  bool lasting = false;
};

/// What the units of one round mean: the arithmetic, and the form of the results.
class Workload {
 public:
  virtual ~Workload() = default;

  /// Throws WireError where the panel does not suit the round.
  virtual Work begin(const std::shared_ptr<PanelStore::Held>& held) = 0;

  /// Takes each order of the round, the first too. It applies to the units that begin from now on.
  virtual void follow(const WorkOrder& /*order*/) {}

  virtual void keep(const PanelStore::Held& held, Block result) {
    results_.push_back({held.pieces[0].unit, std::move(result)});
  }
  virtual std::vector<Result> take_results() { return std::exchange(results_, {}); }

  /// What the master must hear before the result of the unit that has just ended.
  virtual std::optional<Message> take_note() { return std::nullopt; }

  /// Whether results should wait until the queue is empty or the master steers, to leave as fewer.
  [[nodiscard]] virtual bool gathers() const { return false; }

 private:
  std::vector<Result> results_;
};

/// The workload that the order names, from the table. Throws WireError where there is none of that
/// kind, and RunError where the model is unknown.
std::unique_ptr<Workload> workload_for(const Start& order, const ComputeContext& context);

std::unique_ptr<Workload> product_workload(const Start& order, const ComputeContext& context);
std::unique_ptr<Workload> inner_product_workload(const Start& order, const ComputeContext& context);
std::unique_ptr<Workload> polynomial_workload(const Start& order, const ComputeContext& context);
std::unique_ptr<Workload> gradient_workload(const Start& order, const ComputeContext& context);
std::unique_ptr<Workload> function_workload(const Start& order, const ComputeContext& context);

/// For a workload whose units are one chunk each, and give a row of numbers. A result then sums as
/// many of those as form a subtree.
std::unique_ptr<Workload> folding(std::unique_ptr<Workload> workload);

}  // namespace firstk
