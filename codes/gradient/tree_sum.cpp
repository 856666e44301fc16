#include "codes/gradient/tree_sum.h"

#include <algorithm>
#include <bit>
#include <functional>

namespace firstk {
namespace {

Block sum_of(const Block& a, const Block& b) {
  const Buffer sum(a.values.size());
  with_number_type(a.element, [&]<class T>(T) {
    std::ranges::transform(a.values.as<T>(), b.values.as<T>(), sum.as<T>().begin(), std::plus<>());
  });
  return dense_block(a.element, 1, a.cols, sum.bytes());
}

}  // namespace

bool TreeSum::is_subtree(std::size_t first, std::size_t span) {
  return std::has_single_bit(span) && first % span == 0;
}

void TreeSum::add(std::size_t first, Node node) {
  // Of two subtrees that overlap, one holds the other.
  if (const auto after = nodes_.upper_bound(first); after != nodes_.begin()) {
    const auto& [start, known] = *std::prev(after);
    if (start + known.span >= first + node.span) return;
  }
  nodes_.erase(nodes_.lower_bound(first), nodes_.lower_bound(first + node.span));
  while (true) {
    const auto sibling = nodes_.find(first ^ node.span);
    if (sibling == nodes_.end() || sibling->second.span != node.span) break;
    first = std::min(first, sibling->first);
    node = {2 * node.span, sum_of(node.sum, sibling->second.sum)};
    nodes_.erase(sibling);
  }
  nodes_.emplace(first, std::move(node));
}

void TreeSum::add(std::size_t first, Node node, double weight) {
  if (weight != 1) {
    const Buffer scaled(node.sum.values.size());
    std::ranges::transform(node.sum.values.as<double>(), scaled.as<double>().begin(),
                           [&](double value) { return weight * value; });
    node.sum.values = scaled.bytes();
  }
  add(first, std::move(node));
}

Block TreeSum::total() const {
  auto node = nodes_.rbegin();
  Block total = node->second.sum;
  while (++node != nodes_.rend()) total = sum_of(node->second.sum, total);
  return total;
}

}  // namespace firstk
