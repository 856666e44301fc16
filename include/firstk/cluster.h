#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "firstk/coded_matrix.h"
#include "firstk/custom_model.h"
#include "firstk/dataset.h"
#include "firstk/detail/export.h"
#include "firstk/error.h"
#include "firstk/fit.h"
#include "firstk/options.h"
#include "firstk/report.h"
#include "firstk/train_options.h"

namespace firstk {

/// A master and its workers. Copies refer to the same cluster, which ends with the last of them
/// and of its CodedMatrix objects. Local workers end with the program.
///
/// Calls from several threads take turns. A call throws InputError for what it cannot use, and
/// RunError where no worker is left or nothing progresses for the timeout; the cluster can still
/// be used afterwards. It changes neither the program's signal handlers, locale nor BLAS threads.
class FIRSTK_API Cluster {
 public:
  /// Starts the workers, or listens for them. The first job waits until enough have joined.
  explicit Cluster(const ClusterOptions& options = {});

  /// a·b for any Eigen matrices or expressions, dense or sparse, which must not change meanwhile.
  /// Two of float give float, two of integers give exact std::int64_t, and others give double.
  /// The result is a SparseMatrix where both are sparse, and a vector where b is one.
  template <detail::Matrix A, detail::Matrix B>
  [[nodiscard]] detail::Product<A, B> multiply(const A& a, const B& b,
                                               const MultiplyOptions& options = {}) {
    return detail::to_eigen<detail::Product<A, B>>(
        multiply_data(detail::view_of(a), detail::view_of(b), options));
  }

  /// Sends `a` to the workers once, for many products. The cluster keeps a copy to resend from.
  /// Integers are taken as double.
  template <detail::Matrix A>
  [[nodiscard]] CodedMatrix distribute(const A& a, const DistributeOptions& options = {}) {
    return distribute_data(detail::copy_of(a), options);
  }

  /// Keeps a dense matrix that is moved in, rather than a copy.
  template <detail::Number T, int order>
  [[nodiscard]] CodedMatrix distribute(Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, order>&& a,
                                       const DistributeOptions& options = {}) {
    using Plain = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, order>;
    return distribute_data(detail::share(std::make_shared<const Plain>(std::move(a))), options);
  }

  /// Fits a linear model. One that stops short of the optimum is returned with a warning, and with
  /// `report.converged` false; one that diverges throws RunError.
  [[nodiscard]] Fit train(const Dataset& data, const TrainOptions& options = {});

  /// Fits a model of the user's own, which the workers must know too: see WorkerOptions::models.
  /// The penalties apply to all its parameters.
  [[nodiscard]] Fit train(const Dataset& data, const CustomModel& model,
                          const TrainOptions& options);

  /// The figures of everything that the cluster has done so far.
  [[nodiscard]] Report report() const;
  /// A timeline that Perfetto opens. It has no spans unless ClusterOptions::trace was set.
  [[nodiscard]] std::string trace() const;

  /// HOST:PORT for `firstk worker`, with the port that was picked where `listen` gave 0.
  [[nodiscard]] std::string address() const;

 private:
  detail::MatrixData multiply_data(const detail::MatrixData& a, const detail::MatrixData& b,
                                   const MultiplyOptions& options);
  CodedMatrix distribute_data(const detail::MatrixData& a, const DistributeOptions& options);
  Fit fit(const Dataset& data, const CustomModel* custom, const TrainOptions& options);

  std::shared_ptr<ClusterEngine> engine_;
};

}  // namespace firstk
