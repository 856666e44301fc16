#include "master/jobs/matmul/product_check.h"

#include <algorithm>

#include "lib/base/flop_count.h"
#include "lib/base/interruption.h"
#include "lib/matrix/convert.h"
#include "lib/matrix/product.h"
#include "master/jobs/matmul/suspect.h"

namespace firstk {
namespace {

template <class Check>
std::optional<Check> check_if(bool wanted, const Factor& a, std::uint64_t seed) {
  return wanted ? std::make_optional<Check>(a.source->shape(), seed) : std::nullopt;
}

}  // namespace

ProductCheck::ProductCheck(Factor a, bool verify, bool integers, std::uint64_t seed)
    : a_(std::move(a)),
      integers_(integers),
      seed_(seed),
      exact_(check_if<ExactCheck>(verify && integers, a_, seed)),
      rounded_(check_if<RoundedCheck>(verify && !integers, a_, seed)),
      statistics_(a_, [this](const RowStatistics& so_far, std::size_t first, const Block& piece) {
        if (exact_) exact_->add(piece);
        if (rounded_) rounded_->add(so_far, first, piece);
      }) {}

std::optional<Block> ProductCheck::verified(const Block& b, double norm_of_b, Block c,
                                            const ProductOrigin& origin,
                                            const std::function<bool()>& expel) const {
  counted_flops += product_flops(c.entries(), 1);
  if (integers_) c = to_element(c, Element::int64);
  const Findings findings =
      integers_ ? examine_exactly(b, c)
                : rounded_->examine(*a_.source, statistics_, b, norm_of_b, c, origin);
  if (findings.alarming && expel()) return std::nullopt;
  // These are never decoded, so they are as right as the workers' results.
  const bool as_sent = c.sparse || b.element == Element::int64;
  if (integers_ && findings.alarming && (as_sent || findings.rows.empty())) refuse_unexplained();
  return as_sent || findings.rows.empty() ? c : with_rows_computed(b, c, findings.rows);
}

void ProductCheck::require_unchanged() const {
  if (!exact_ && !rounded_) return;
  const ProductCheck now(a_, true, integers_, seed_);
  if (!(integers_ ? exact_->saw_the_same(*now.exact_) : rounded_->saw_the_same(*now.rounded_))) {
    refuse_changed(a_.name);
  }
}

Findings ProductCheck::examine_exactly(const Block& b, const Block& c) const {
  if (exact_->confirms(b, c)) return {};
  Findings findings{.alarming = true};
  const ExactRowCheck check(b);
  a_.source->for_each_piece([&](std::size_t first, const Block& piece) {
    for (const std::size_t row : check.wrong_rows(piece, c.slice({first, first + piece.rows}))) {
      findings.rows.push_back(first + row);
    }
  });
  return findings;
}

Block ProductCheck::with_rows_computed(const Block& b, const Block& c,
                                       std::span<const std::size_t> rows) const {
  const Buffer values(c.values.size());
  std::ranges::copy(c.values.view(), values.data());
  for (const std::size_t row : rows) {
    InterruptionScope::poll();
    const Block right = to_element(
        dense_block(1, c.cols, row_times(a_.source->read({row, row + 1}), 0, b)), c.element);
    std::ranges::copy(right.values.view(), values.data() + (row * right.values.size()));
  }
  return dense_block(c.element, c.rows, c.cols, values.bytes());
}

}  // namespace firstk
