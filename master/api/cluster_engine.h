#pragma once

#include "lib/base/mutex.h"
#include "master/input/spread_input.h"
#include "master/jobs/matmul/resident_matrix.h"
#include "master/jobs/train/function_sums.h"
#include "master/jobs/train/train.h"

namespace firstk {

/// All that a user can ask of a cluster, in the library's own types. The C++ API and the Python
/// package only convert to and from these. Calls from several threads take turns.
class ClusterEngine : public std::enable_shared_from_this<ClusterEngine> {
 public:
  explicit ClusterEngine(const ClusterOptions& options);

  Block multiply(Factor a, const Factor& b, const MultiplyOptions& options);

  /// The matrix keeps the engine alive, and takes a turn to leave the workers.
  std::shared_ptr<ResidentMatrix> distribute(Factor a, const DistributeOptions& options);
  Block times(ResidentMatrix& matrix, const Factor& x);
  std::optional<Split> split(ResidentMatrix& matrix);
  /// Without a split, the speeds choose.
  void reencode(ResidentMatrix& matrix, std::optional<Split> split);

  /// Has the workers read an input. Like a matrix, it keeps the engine alive.
  std::shared_ptr<SpreadInput> read(InputSource source);
  /// Calls `job` in a turn, for one that uses such an input.
  void use_input(const std::function<void()>& job);

  /// Like a matrix, it keeps the engine alive. Use it within `use_input`.
  std::shared_ptr<FunctionSums> function_sums(SpreadInput& input);

  using TrainingData = std::variant<const LabelledData*, SpreadInput*>;
  /// `seed` replaces the cluster's for this fit. Unless it is null, `report` gets the fit's
  /// figures.
  Trained train(TrainingData data, const TrainOptions& options, const FitExtras& extras,
                std::optional<std::uint64_t> seed, Report* report = nullptr);

  Report report();
  std::string trace();
  [[nodiscard]] const std::string& address() const { return address_; }

 private:
  /// Waits for its turn, and calls `job` with the session.
  template <class Job>
  auto in_turn(Job job);
  template <class Resident>
  std::shared_ptr<Resident> leaving_in_turn(std::unique_ptr<Resident> resident);

  Mutex mutex_;
  Session session_ FIRSTK_GUARDED_BY(mutex_);
  std::string address_;
};

}  // namespace firstk
