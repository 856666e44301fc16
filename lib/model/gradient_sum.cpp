#include "lib/model/gradient_sum.h"

#include <algorithm>
#include <exception>

#include "lib/matrix/vector_kernels.h"

namespace firstk {
namespace {

// The data alone decides the slices. Each is summed from zero, and they are added in order.
class SlicedSum final : public Computation {
 public:
  SlicedSum(RowSum sum, const std::vector<GradientTerm>& terms, std::size_t threads)
      : sum_(std::move(sum)), total_(zeros(sum_.size)) {
    for (const GradientTerm& term : terms) cut(term);
    constexpr std::size_t most_scratch_numbers = std::size_t{1} << 27U;
    scratch_.resize(std::min({threads, slices_.size(), 1 + (most_scratch_numbers / sum_.size)}));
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

  void cut(const GradientTerm& term) {
    const std::size_t enough = sum_.slice_entries;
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
    for (const Examples& run : slice.runs) sum_.add(run, out);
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

  RowSum sum_;
  std::vector<double> total_;
  std::vector<Slice> slices_;
  std::size_t done_ = 0;
  std::vector<std::vector<double>> scratch_;
};

}  // namespace

std::unique_ptr<Computation> start_row_sum(RowSum sum, const std::vector<GradientTerm>& terms,
                                           std::size_t threads) {
  return std::make_unique<SlicedSum>(std::move(sum), terms, threads);
}

std::unique_ptr<Computation> start_gradient_sum(std::shared_ptr<const RowFunction> function,
                                                const std::vector<GradientTerm>& terms,
                                                Block parameters, std::size_t threads,
                                                std::vector<double> direction) {
  RowSum sum{parameters.entries() + 1,
             std::max((1U << 16U) / parameters.rows, 16 * parameters.cols)};
  sum.add = [function = std::move(function), parameters = std::move(parameters),
             direction = std::move(direction)](const Examples& run, std::span<double> out) {
    const std::span<double> vector = out.first(out.size() - 1);
    if (direction.empty()) {
      out.back() += function->add_gradient(run, parameters.values.as<double>(), vector);
    } else {
      function->add_hessian_product(run, parameters.values.as<double>(), direction, vector);
    }
  };
  return start_row_sum(std::move(sum), terms, threads);
}

}  // namespace firstk
