#include "master/jobs/matmul/resident_matrix.h"

#include "lib/base/fail.h"
#include "lib/matrix/product.h"
#include "master/jobs/matmul/multiply.h"
#include "master/jobs/matmul/spread_product.h"

namespace firstk {
namespace {

std::unique_ptr<ProductCode> begin_product_job(Session& session, Factor a,
                                               const ProductPlan& plan) {
  const RowSource& source = *a.source;
  session.lock()->recorder().begin_job(
      "matmul", plan.method.scheme->name, source.shape(), source.entries(), plan.operand.cols,
      product_flops(source.entries(), plan.operand.cols),
      static_cast<double>(source.entries() * bytes_per_entry(source.shape())));
  return session.record_coding_time(Payload::data, [&] {
    return a.spread ? spread_product(session, a, plan)
                    : plan.method.make_code(session, std::move(a), plan);
  });
}

}  // namespace

ResidentMatrix::ResidentMatrix(Session& session, Factor a, const ProductPlan& plan)
    : session_(session),
      shape_(a.source->shape()),
      working_(shape_.element),
      entries_(a.source->entries()),
      columns_(plan.operand.cols),
      code_(begin_product_job(session, std::move(a), plan)),
      data_(session, code_->take_data_request()) {}

std::unique_ptr<ResidentMatrix> ResidentMatrix::distribute(Session& session, Factor a,
                                                           const DistributeOptions& options) {
  const Time start = session.now();
  const ProductMethod method(options);
  if (a.spread) check_spread_method(method, a.transposed);
  const Shape given = a.source->shape();
  const Shape operand{given.cols, static_cast<std::size_t>(options.columns),
                      working_element(method, given.element, given, a.spread != nullptr)};
  const InputWatch watch;
  auto matrix = with_unchanged_inputs([&] {
    a.source = as_working(a, operand.element);
    auto placed =
        std::make_unique<ResidentMatrix>(session, std::move(a), ProductPlan{method, operand});
    placed->await_placement();
    return placed;
  });
  matrix->shape_ = given;
  matrix->files_ = watch.files();
  session.record_phase(Recorder::Phase::distribute, start);
  return matrix;
}

Block ResidentMatrix::multiply(const Block& b, std::size_t rounds_after) {
  while (true) {
    if (std::optional<Block> product = code_->try_round(data_, b, rounds_after))
      return std::move(*product);
  }
}

Block ResidentMatrix::times(const Factor& x) {
  const Shape& operand = x.source->shape();
  check_shapes(shape_, "the coded matrix", operand, x.name, 1);
  const bool in_bytes = working_ == Element::gf256;
  if (in_bytes != (operand.element == Element::int64)) {
    fail<InputError>("the coded matrix is {}; cast the operand to {}",
                     in_bytes ? "in GF(2^8)" : "real", in_bytes ? "an integer type" : "double");
  }
  if (!in_bytes && shape_.element == Element::float32 && operand.element != Element::float32) {
    fail<InputError>(
        "the coded matrix holds float, so it cannot give a double's accuracy; cast "
        "the operand to float, or distribute a matrix of double");
  }
  if (std::exchange(columns_, operand.cols) != operand.cols) {
    session_.lock()->recorder().change_outputs(columns_, product_flops(entries_, columns_));
  }
  const Time start = session_.now();
  session_.set_stage("multiplying", 0, 1);
  const Block product = with_unchanged_inputs([&] {
    for (const auto& file : files_) InputWatch::add(file);
    return multiply(read_operand(x, working_));
  });
  session_.record_phase(Recorder::Phase::rounds, start);
  return narrow_result(product, operand.element);
}

}  // namespace firstk
