#include "master/matmul/resident_matrix.h"

#include <algorithm>
#include <cmath>

#include "lib/base/fail.h"
#include "lib/matrix/product.h"
#include "lib/matrix/reductions.h"
#include "master/matmul/accuracy.h"
#include "master/matmul/panel_counts.h"
#include "master/matmul/product_decoder.h"

namespace firstk {
namespace {

double dense_bytes(const Shape& shape) {
  return static_cast<double>(shape.rows * shape.cols) * static_cast<double>(size_of(shape.element));
}

void densify(Session& session, Factor& a, const Scheme& scheme) {
  const Settings& settings = session.settings();
  const Shape shape = a.source->shape();
  // Other machines are taken to be like this one.
  const double shares = settings.local() ? static_cast<double>(settings.workers) : 1;
  const double needed =
      dense_bytes(shape) / static_cast<double>(settings.workers - settings.tolerate) * shares;
  const auto memory = static_cast<double>(physical_memory());
  if (needed > 0.8 * memory) {
    fail<InputError>(
        "--scheme {} would make the sparse {} dense, which needs {} on a machine that "
        "has {}; --scheme steered keeps it sparse",
        scheme.name, a.name, describe_bytes(needed), describe_bytes(memory));
  }
  session.log(
      LogLevel::warning,
      fmt::format("--scheme {} has to densify the sparse {} ({} when dense), and zeros in the "
                  "result may come out as rounding noise; --scheme steered keeps it sparse",
                  scheme.name, a.name, describe_bytes(dense_bytes(shape))));
  a.source = converted(a.source, shape.element, false);
}

// Decoded integers are rounded, which is exact only while the promised error is below a half.
bool rounds_safely(const Shape& a, const Survey& survey, const ResidentMatrix::Plan& plan) {
  if (a.element == Element::int64) return false;
  if (plan.integer_operand_norm == 0) return true;
  return accuracy_of(a.element).tolerance * survey.largest_norm() * plan.integer_operand_norm <
         0.25;
}

}  // namespace

ResidentMatrix::ResidentMatrix(Session& session, Factor a, const Plan& plan)
    : session_(session), scheme_(plan.scheme), verify_(plan.verify) {
  const Settings& settings = session.settings();
  session.set_scheme(scheme_.name);
  Survey survey(a, verify_, settings.seed);
  const bool exact = rounds_safely(a.source->shape(), survey, plan);
  if (scheme_.products.mixing == Mixing::always) {
    if (!exact) {
      fail<InputError>(
          "these integers are too large for --scheme {} to decode exactly; use --scheme "
          "steered",
          scheme_.name);
    }
    if (a.source->shape().sparse) densify(session, a, scheme_);
  }

  const RowSource& source = *a.source;
  const PanelCounts counts = panel_counts(source, plan.operand, settings);
  Placement placement = scheme_.products.place({
      .workers = settings.workers,
      .tolerate = settings.tolerate,
      .seed = settings.seed,
      .rows = source.shape().rows,
      .entries_before = [&](std::size_t row) { return source.entries_before(row); },
      .may_mix = exact && !source.shape().sparse && survey.all_scalable(),
      .least_panels = counts.least,
      .best_panels = counts.best,
  });
  rows_ = std::make_unique<CodedRows>(a.source, std::move(survey), placement, settings.seed);
  data_ = session.place(std::move(placement), [this](const Unit& unit, std::size_t /*piece*/) {
    return Panel{.block = rows_->panel(unit)};
  });
}

Block ResidentMatrix::multiply(const Block& b) {
  const double norm_of_b = frobenius_norm(b);
  ProductDecoder decoder(*rows_, b, norm_of_b);
  session_.run_round({
      .data = data_,
      .operand = b,
      .flops_per_entry = product_flops(1, b.cols),
      .useful_flops = product_flops(rows_->source().entries(), b.cols),
      .schedule =
          scheme_.schedule != nullptr ? scheme_.schedule(session_.settings().tolerate) : nullptr,
      .decoder = &decoder,
  });
  Block c = decoder.product();

  const Survey& survey = rows_->survey();
  if (!(survey.largest_norm() * norm_of_b < accuracy_of(c.element).largest_number / 2)) {
    refuse_overflow(c);
  }
  if (verify_ && !survey.confirms(b, norm_of_b, c)) {
    fail<RunError>(
        "the result failed Freivalds' test, so a worker computed wrong numbers; check the "
        "workers' memory and BLAS, and run again");
  }
  return c;
}

}  // namespace firstk
