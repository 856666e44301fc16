#include "master/jobs/matmul/multiply.h"

#include <cmath>

#include "lib/base/fail.h"
#include "lib/base/input_watch.h"
#include "lib/matrix/convert.h"
#include "lib/matrix/reductions.h"
#include "master/jobs/checkpoint/checkpointer.h"
#include "master/jobs/matmul/integer_bound.h"
#include "master/jobs/matmul/resident_matrix.h"
#include "master/jobs/matmul/spread_matrix.h"
#include "master/jobs/matmul/spread_product.h"
#include "master/jobs/polynomial/field.h"
#include "master/schemes/own_code.h"

namespace firstk {
namespace {

std::string describe_factor(const Factor& factor) {
  if (!factor.spread) return describe_content(*factor.source);
  return factor.spread->input().describe(factor.transposed ? 1 : 0);
}

void check_spread_factors(const Factor& a, const Factor& b, const ProductMethod& method,
                          int power) {
  if (a.spread) check_spread_method(method, a.transposed);
  if (!b.spread) return;
  if (a.spread && &a.spread->input() == &b.spread->input() && a.transposed && !b.transposed &&
      power == 1)
    return;
  fail<InputError>(
      "a matrix on the workers can be the second factor only in one product with its transpose; "
      "give "
      "an array in its place");
}

struct Arithmetic {
  Element result = Element::float64;
  Element working = Element::float64;
  /// See ProductPlan.
  double integer_operand_norm = 0;
};

Arithmetic choose_arithmetic(const ProductMethod& method, const Factor& a, const Factor& b,
                             int power) {
  if (method.gf256) return {Element::gf256, Element::gf256};
  const Shape& left = a.source->shape();
  const Shape& right = b.source->shape();
  if (left.element != right.element) return {};
  if (left.element != Element::int64) {
    return {left.element, right.sparse
                              ? Element::float64
                              : working_element(method, left.element, left, a.spread != nullptr)};
  }
  const IntegerBound bound = a.spread ? spread_integer_bound(*a.spread, b, power)
                                      : integer_bound(*a.source, *b.source, power);
  if (!bound.fits() && power > 0) {
    fail<InputError>(
        "the exact product of the integers in {} and {} may overflow int64; convert one "
        "of them to float64 for a rounded result",
        a.name, b.name);
  }
  // Below 2^53, float64 arithmetic on integers is exact, and BLAS is far faster than a loop.
  if (bound.any >= std::uint64_t{1} << 53U) return {Element::int64, Element::int64};
  const std::size_t entries = power > 1 ? right.rows * right.cols : b.source->entries();
  return {Element::int64, Element::float64,
          static_cast<double>(bound.operand) * std::sqrt(static_cast<double>(entries))};
}

// Another scheme may have worked in another type.
void list_product(SavedState& state, Block& product, Element working) {
  state.keep("element", product.element);
  state.keep("sparse", product.sparse);
  state.keep("values", product.values);
  state.keep("columns", product.columns);
  state.keep("offsets", product.offsets);
  if (!product.well_formed()) fail<InputError>("the checkpoint's product is damaged; remove it");
  product = to_element(product, working);
}

Block multiply_in_rounds(Session& session, Factor a, const Factor& b,
                         const MultiplyOptions& options) {
  Time start = session.now();
  const ProductMethod method(options);
  check_checkpoints(options);
  check_spread_factors(a, b, method, options.power);
  check_shapes(a.source->shape(), a.name, b.source->shape(), b.name, options.power);
  const bool sparse = a.source->shape().sparse && b.source->shape().sparse;
  const Arithmetic arithmetic = choose_arithmetic(method, a, b, options.power);
  const bool held_as_float =
      arithmetic.result == Element::int64 && arithmetic.working != arithmetic.result;

  Block product = b.spread ? without_rows({0, b.source->shape().cols, arithmetic.working})
                           : read_operand(b, arithmetic.working);
  const Factor given_a = a;
  a.source = as_working(a, arithmetic.working);
  Checkpointer checkpointer(session, options.checkpoint, [&] {
    return JobFacts{{"the command", "matmul"},
                    {"A", describe_factor(given_a)},
                    {"B", describe_factor(b)},
                    {flag_of("power"), std::to_string(options.power)},
                    {flag_of("field"), options.field}};
  });
  const std::string layout =
      fmt::format("{} {} {} {} {}", options.scheme, fingerprint_of(options.code),
                  options.split.value_or(Split{0}).text(),
                  options.reencode.value_or(Split{0}).text(), options.reencode_auto);
  ResidentMatrix matrix(
      session, std::move(a),
      {method, product, arithmetic.integer_operand_norm, checkpointer.data_key(layout),
       options.power == 1 ? std::optional(product) : std::nullopt, b.spread != nullptr});
  // A single round works on the first panels while the others are still on their way.
  if (options.power > 1 || matrix.code().needs_placement_first()) matrix.await_placement();
  session.record_phase(Recorder::Phase::distribute, std::exchange(start, session.now()));

  checkpointer.track([&](SavedState& state) { list_product(state, product, arithmetic.working); });
  for (auto round = static_cast<int>(checkpointer.steps()); round < options.power; ++round) {
    session.set_stage("multiplying", 1.0 * round / options.power, (round + 1.0) / options.power);
    checkpointer.step([&] {
      product = matrix.multiply(product, static_cast<std::size_t>(options.power - round - 1));
      if (held_as_float && round + 1 < options.power) {
        product = to_element(to_element(product, Element::int64), arithmetic.working);
      }
    });
  }
  checkpointer.finish();
  product = narrow_result(product, arithmetic.result);
  session.record_phase(Recorder::Phase::rounds, start);
  return sparse ? to_sparse(product) : to_dense(product);
}

}  // namespace

// The sparse kernels sum term by term, which in float32 would lose too much on long rows. Without
// the rows of A, the master could not tell float32's rounding from a fault.
Element working_element(const ProductMethod& method, Element result, const Shape& a,
                        bool is_spread) {
  if (method.gf256) return Element::gf256;
  const bool needs_float64 = a.sparse || is_spread || method.needs_float64;
  return result == Element::float32 && !needs_float64 ? Element::float32 : Element::float64;
}

Source as_working(const Factor& factor, Element element) {
  return element == Element::gf256 ? as_bytes(factor) : converted(factor.source, element, true);
}

Block read_operand(const Factor& factor, Element element) {
  if (element == Element::gf256) return as_bytes(factor)->read_all();
  Block block = to_element(factor.source->read_all(), element);
  if (!std::isfinite(frobenius_norm(block))) refuse_non_finite(factor, 0, block);
  return block;
}

Block narrow_result(const Block& product, Element element) {
  Block result = to_element(product, element);
  if (element == Element::float32 && product.element != element) refuse_overflow(result);
  return result;
}

void check_checkpoints(const MultiplyOptions& options) {
  if (!options.checkpoint.directory.empty() && options.power < 2) {
    fail<InputError>("@checkpoint has no effect on a single product; leave it out, or give @power");
  }
  check_checkpoint_options(options.checkpoint);
}

Block multiply(Session& session, Factor a, const Factor& b, const MultiplyOptions& options) {
  return with_unchanged_inputs(
      [&] { return multiply_in_rounds(session, std::move(a), b, options); });
}

}  // namespace firstk
