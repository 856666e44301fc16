#include "firstk/cluster.h"

#include <mutex>
#include <optional>

#include "lib/base/input_watch.h"
#include "master/api/dataset_content.h"
#include "master/api/matrix_data.h"
#include "master/jobs/matmul/distributed_matrix.h"
#include "master/jobs/matmul/multiply.h"
#include "master/jobs/train/train.h"
#include "master/launch/tcp_runtime.h"
#include "master/report/difference.h"

namespace firstk {

struct detail::ClusterState {
  explicit ClusterState(const ClusterOptions& options) : session(Settings(options), tcp_runtime()) {
    session.master().set_idle(true);
  }

  struct Turn {
    std::lock_guard<std::mutex> lock;
    Session::Call call;
  };

  [[nodiscard]] Turn take_turn() { return {std::lock_guard(mutex), Session::Call(session)}; }

  std::mutex mutex;
  Session session;
};

class CodedMatrix::State {
 public:
  State(std::shared_ptr<detail::ClusterState> cluster, Factor a, const DistributeOptions& options)
      : cluster_(std::move(cluster)) {
    const auto turn = cluster_->take_turn();
    matrix_.emplace(cluster_->session, std::move(a), options);
  }

  State(const State&) = delete;
  State& operator=(const State&) = delete;

  ~State() {
    const auto turn = cluster_->take_turn();
    matrix_.reset();
  }

  [[nodiscard]] const Shape& shape() const { return matrix_->shape(); }

  template <class Use>
  auto in_turn(Use use) {
    const auto turn = cluster_->take_turn();
    return use(*matrix_);
  }

 private:
  std::shared_ptr<detail::ClusterState> cluster_;
  std::optional<DistributedMatrix> matrix_;
};

Eigen::Index CodedMatrix::rows() const { return static_cast<Eigen::Index>(state_->shape().rows); }
Eigen::Index CodedMatrix::cols() const { return static_cast<Eigen::Index>(state_->shape().cols); }

std::optional<Split> CodedMatrix::split() const {
  return state_->in_turn([](const DistributedMatrix& matrix) { return matrix.split(); });
}

void CodedMatrix::reencode(Split split) {
  state_->in_turn([&](DistributedMatrix& matrix) { matrix.reencode(split); });
}

void CodedMatrix::reencode_auto() {
  state_->in_turn([](DistributedMatrix& matrix) { matrix.reencode(std::nullopt); });
}

detail::MatrixData CodedMatrix::times(const detail::MatrixData& x) const {
  const Factor operand = factor_of(x, "the operand");
  return data_of(state_->in_turn([&](DistributedMatrix& matrix) { return matrix.times(operand); }));
}

Cluster::Cluster(const ClusterOptions& options)
    : state_(std::make_shared<detail::ClusterState>(options)) {}

Fit Cluster::train(const Dataset& data, const TrainOptions& options) {
  return fit(data, nullptr, options);
}

Fit Cluster::train(const Dataset& data, const CustomModel& model, const TrainOptions& options) {
  return fit(data, &model, options);
}

Fit Cluster::fit(const Dataset& data, const CustomModel* custom, const TrainOptions& options) {
  const auto turn = state_->take_turn();
  const Report before = state_->session.report();
  Trained trained = with_unchanged_inputs([&] {
    return firstk::train(state_->session, content_of(data), options, {.custom = custom});
  });
  Report report = since(before, state_->session.report());
  trained.add_to(report);
  return {std::move(trained.model), std::move(report), trained.validation};
}

Report Cluster::report() const {
  const auto turn = state_->take_turn();
  return state_->session.report();
}

std::string Cluster::trace() const {
  const auto turn = state_->take_turn();
  return state_->session.trace();
}

std::string Cluster::address() const { return state_->session.address(); }

detail::MatrixData Cluster::multiply_data(const detail::MatrixData& a, const detail::MatrixData& b,
                                          const MultiplyOptions& options) {
  const auto turn = state_->take_turn();
  return data_of(firstk::multiply(state_->session, factor_of(a, "A"), factor_of(b, "B"), options));
}

CodedMatrix Cluster::distribute_data(const detail::MatrixData& a,
                                     const DistributeOptions& options) {
  return CodedMatrix(std::make_shared<CodedMatrix::State>(state_, factor_of(a, "A"), options));
}

}  // namespace firstk
