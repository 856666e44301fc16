#include "firstk/cluster.h"

#include <mutex>
#include <optional>

#include "lib/base/fail.h"
#include "master/api/matrix_data.h"
#include "master/launch/tcp_runtime.h"
#include "master/matmul/multiply.h"
#include "master/matmul/resident_matrix.h"
#include "master/report/difference.h"
#include "master/train/train.h"

namespace firstk {

struct detail::ClusterState {
  explicit ClusterState(const ClusterOptions& options)
      : session(Settings(options), tcp_runtime()) {}

  std::mutex turn;
  Session session;
};

class CodedMatrix::State {
 public:
  State(std::shared_ptr<detail::ClusterState> cluster, Factor a, const DistributeOptions& options)
      : cluster_(std::move(cluster)), shape_(a.source->shape()) {
    if (options.columns < 1) fail<InputError>("DistributeOptions::columns must be at least 1");
    const std::lock_guard turn(cluster_->turn);
    Session& session = cluster_->session;
    const Time start = session.now();
    const ProductMethod method(options);
    const Element working = working_element(method, shape_.element, shape_);
    a.source = as_working(a, working);
    auto matrix = ResidentMatrix::place(
        session, std::move(a),
        {method, {shape_.cols, static_cast<std::size_t>(options.columns), working}});
    matrix->await_placement();
    session.spent(Recorder::Phase::distribute, start);
    matrix_ = std::move(matrix);
  }

  State(const State&) = delete;
  State& operator=(const State&) = delete;

  ~State() {
    const std::lock_guard turn(cluster_->turn);
    matrix_.reset();
  }

  [[nodiscard]] const Shape& shape() const { return shape_; }

  Block times(const Factor& x) {
    const Shape& operand = x.source->shape();
    check_shapes(shape_, "the coded matrix", operand, x.name, 1);
    const bool in_bytes = matrix_->shape().element == Element::gf256;
    if (in_bytes != (operand.element == Element::int64)) {
      fail<InputError>("the coded matrix is {}; cast the operand to {}",
                       in_bytes ? "in GF(2^8)" : "real", in_bytes ? "an integer type" : "double");
    }
    if (!in_bytes && shape_.element == Element::float32 && operand.element != Element::float32) {
      fail<InputError>(
          "the coded matrix holds float, so it cannot give a double's accuracy; cast "
          "the operand to float, or distribute a matrix of double");
    }
    const std::lock_guard turn(cluster_->turn);
    Session& session = cluster_->session;
    const Time start = session.now();
    session.set_stage("multiplying", 0, 1);
    const Block product = matrix_->multiply(read_operand(x, matrix_->shape().element));
    session.spent(Recorder::Phase::rounds, start);
    return narrow_result(product, operand.element);
  }

  [[nodiscard]] std::optional<Split> split() const {
    const std::lock_guard turn(cluster_->turn);
    return matrix_->split();
  }

  void reencode(std::optional<Split> split) {
    const std::lock_guard turn(cluster_->turn);
    matrix_->reencode(split);
  }

 private:
  std::shared_ptr<detail::ClusterState> cluster_;
  Shape shape_;
  std::unique_ptr<ResidentMatrix> matrix_;
};

Eigen::Index CodedMatrix::rows() const { return static_cast<Eigen::Index>(state_->shape().rows); }
Eigen::Index CodedMatrix::cols() const { return static_cast<Eigen::Index>(state_->shape().cols); }

std::optional<Split> CodedMatrix::split() const { return state_->split(); }
void CodedMatrix::reencode(Split split) { state_->reencode(split); }
void CodedMatrix::reencode_auto() { state_->reencode(std::nullopt); }

detail::MatrixData CodedMatrix::times(const detail::MatrixData& x) const {
  return data_of(state_->times(factor_of(x, "the operand")));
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
  const std::lock_guard turn(state_->turn);
  const Report before = state_->session.report();
  Trained trained = firstk::train(state_->session, data.data(), options, custom);
  Report report = since(before, state_->session.report());
  trained.add_to(report);
  return {std::move(trained.model), std::move(report), trained.validation};
}

Report Cluster::report() const {
  const std::lock_guard turn(state_->turn);
  return state_->session.report();
}

std::string Cluster::trace() const {
  const std::lock_guard turn(state_->turn);
  return state_->session.trace();
}

std::string Cluster::address() const { return state_->session.address(); }

detail::MatrixData Cluster::multiply_data(const detail::MatrixData& a, const detail::MatrixData& b,
                                          const MultiplyOptions& options) {
  const std::lock_guard turn(state_->turn);
  return data_of(firstk::multiply(state_->session, factor_of(a, "A"), factor_of(b, "B"), options));
}

CodedMatrix Cluster::distribute_data(const detail::MatrixData& a,
                                     const DistributeOptions& options) {
  return CodedMatrix(std::make_shared<CodedMatrix::State>(state_, factor_of(a, "A"), options));
}

}  // namespace firstk
