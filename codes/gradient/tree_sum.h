#pragma once

#include <cstddef>
#include <map>
#include <utility>

#include "lib/matrix/block.h"

namespace firstk {

/// Adds numbered vectors in one fixed binary tree. The total has the same bits in whatever order
/// they come, and whoever has already added which subtrees.
class TreeSum {
 public:
  struct Node {
    /// How many leaves it sums.
    std::size_t span = 1;
    /// One dense row of float64, or of float32 where no node has a weight.
    Block sum;
  };

  /// Whether the block is one dense row of so many numbers.
  static bool is_vector(const Block& block, std::size_t size, Element element = Element::float64) {
    return Shape{1, size, element} == block;
  }
  static bool is_subtree(std::size_t first, std::size_t span);

  /// Leaves that have come before are not counted again.
  void add(std::size_t first, Node node);

  /// Adds `weight` times the node.
  void add(std::size_t first, Node node, double weight);

  /// The largest complete subtrees, by their first leaf.
  [[nodiscard]] const std::map<std::size_t, Node>& nodes() const { return nodes_; }
  std::map<std::size_t, Node> take() { return std::exchange(nodes_, {}); }

  /// Call once all leaves have come. Some may be left out, but not all.
  [[nodiscard]] Block total() const;

 private:
  std::map<std::size_t, Node> nodes_;
};

}  // namespace firstk
