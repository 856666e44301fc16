#include "lib/model/gradient_sum.h"

#include <algorithm>
#include <exception>

#include "lib/matrix/vector_kernels.h"

namespace firstk {
namespace {

// The data alone decides the slices. Each is summed from zero, and they are added in order.
class GradientSum final : public Computation {
 public:
  GradientSum(std::shared_ptr<const RowFunction> function, const std::vector<GradientTerm>& terms,
              Block parameters, std::size_t threads, std::vector<double> direction)
      : function_(std::move(function)),
        parameters_(std::move(parameters)),
        direction_(std::move(direction)),
        total_(parameters_.entries() + 1) {
    for (const GradientTerm& term : terms) cut(term);
    scratch_.resize(std::min(threads, slices_.size()));
  }

  double advance() override {
    const std::size_t count = std::min(scratch_.size(), slices_.size() - done_);
    if (count == 1 && done_ == 0 && slices_[0].coefficient == 1) {
      sum(slices_[0], total_);
    } else {
      sum_in_scratch(count);
      for (std::size_t i = 0; i < count; ++i) {
        add_scaled(slices_[done_ + i].coefficient, scratch_[i], total_);
      }
    }
    done_ += count;
    if (done_ == slices_.size()) return 1;
    return static_cast<double>(done_) / static_cast<double>(slices_.size());
  }

  Block result() override {
    const std::size_t size = total_.size();
    return dense_block(1, size, std::move(total_));
  }

 private:
  struct Slice {
    double coefficient = 1;
    std::vector<Examples> runs;
    std::size_t entries = 0;
  };

  // A slice has to repay clearing and adding a whole gradient.
  void cut(const GradientTerm& term) {
    const std::size_t enough = std::max((1U << 16U) / parameters_.rows, 16 * parameters_.cols);
    const std::size_t rows = term.examples.rows();
    const std::size_t run_rows = 1 + (enough * rows / (term.examples.features.entries() + 1));
    for (std::size_t top = 0; top < rows; top += run_rows) {
      if (slices_.empty() || slices_.back().coefficient != term.coefficient ||
          slices_.back().entries > enough / 2) {
        slices_.push_back({term.coefficient});
      }
      Slice& slice = slices_.back();
      slice.runs.push_back(term.examples.slice({top, std::min(rows, top + run_rows)}));
      slice.entries += slice.runs.back().features.entries();
    }
  }

  void sum(const Slice& slice, std::span<double> out) const {
    for (const Examples& run : slice.runs) {
      const std::span<double> vector = out.first(out.size() - 1);
      if (direction_.empty()) {
        out.back() += function_->add_gradient(run, parameters_.values.as<double>(), vector);
      } else {
        function_->add_hessian_product(run, parameters_.values.as<double>(), direction_, vector);
      }
    }
  }

  void sum_in_scratch(std::size_t count) {
    std::exception_ptr failure;
#pragma omp parallel for num_threads(scratch_.size()) if (count > 1)
    for (std::size_t i = 0; i < count; ++i) {
      try {
        scratch_[i].assign(total_.size(), 0);
        sum(slices_[done_ + i], scratch_[i]);
      } catch (...) {
#pragma omp critical
        failure = std::current_exception();
      }
    }
    if (failure) std::rethrow_exception(failure);
  }

  std::shared_ptr<const RowFunction> function_;
  Block parameters_;
  std::vector<double> direction_;
  std::vector<double> total_;
  std::vector<Slice> slices_;
  std::size_t done_ = 0;
  std::vector<std::vector<double>> scratch_;
};

}  // namespace

std::unique_ptr<Computation> start_gradient_sum(std::shared_ptr<const RowFunction> function,
                                                const std::vector<GradientTerm>& terms,
                                                Block parameters, std::size_t threads,
                                                std::vector<double> direction) {
  return std::make_unique<GradientSum>(std::move(function), terms, std::move(parameters), threads,
                                       std::move(direction));
}

}  // namespace firstk
