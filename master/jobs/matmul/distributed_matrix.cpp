#include "master/jobs/matmul/distributed_matrix.h"

#include <utility>

#include "lib/base/fail.h"
#include "lib/matrix/product.h"
#include "master/jobs/matmul/multiply.h"

namespace firstk {

DistributedMatrix::DistributedMatrix(Session& session, Factor a, const DistributeOptions& options)
    : session_(session),
      shape_(a.source->shape()),
      entries_(a.source->entries()),
      columns_(static_cast<std::size_t>(options.columns)) {
  if (options.columns < 1) {
    fail<InputError>("the option columns is {}, and must be at least 1", options.columns);
  }
  const Time start = session.now();
  const ProductMethod method(options);
  const Element working = working_element(method, shape_.element, shape_);
  const InputWatch watch;
  matrix_ = with_unchanged_inputs([&] {
    a.source = as_working(a, working);
    auto matrix =
        ResidentMatrix::place(session, std::move(a), {method, {shape_.cols, columns_, working}});
    matrix->await_placement();
    return matrix;
  });
  files_ = watch.files();
  session.spent(Recorder::Phase::distribute, start);
}

Block DistributedMatrix::times(const Factor& x) {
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
  if (std::exchange(columns_, operand.cols) != operand.cols) {
    session_.change_outputs(columns_, product_flops(entries_, columns_));
  }
  const Time start = session_.now();
  session_.set_stage("multiplying", 0, 1);
  const Block product = with_unchanged_inputs([&] {
    for (const auto& file : files_) InputWatch::add(file);
    return matrix_->multiply(read_operand(x, matrix_->shape().element));
  });
  session_.spent(Recorder::Phase::rounds, start);
  return narrow_result(product, operand.element);
}

}  // namespace firstk
