#pragma once

#include <functional>

#include "master/data/resident_data.h"
#include "master/jobs/matmul/factor.h"
#include "master/jobs/matmul/product_method.h"
#include "master/jobs/matmul/row_statistics.h"
#include "master/jobs/matmul/suspect.h"

namespace firstk {

/// What a matrix is placed for.
struct ProductPlan {
  ProductMethod method;
  /// The usual operand, for which the panels are cut.
  Shape operand;
  /// For integers held as float64: a bound on ‖B‖ in any round. Else 0.
  double integer_operand_norm = 0;
  /// See DataRequest.
  std::optional<DataId> key;
  /// Set where the matrix is placed for this one product, so that B can be placed with it.
  std::optional<Block> only_operand;
  /// Whether the product is XᵀX of an X that the workers have read. A round's B then has no rows.
  bool is_gram = false;

  [[nodiscard]] bool integers() const {
    return operand.element == Element::int64 || integer_operand_norm > 0;
  }
  /// What a worker needs for a dense B. A sparse one is taken to be small.
  [[nodiscard]] double operand_bytes() const {
    return operand.sparse
               ? 0
               : static_cast<double>(size_of(operand.element) * operand.rows * operand.cols);
  }
};

/// The encoder and the decoder of one matrix A. The table of schemes says how to make one.
class ProductCode {
 public:
  virtual ~ProductCode() = default;

  /// Who holds what, and how each panel is made. It is called once.
  virtual DataRequest take_data_request() = 0;
  /// Whether even a single round must wait until the data has arrived.
  [[nodiscard]] virtual bool needs_placement_first() const { return false; }
  /// Runs one round on that data: see ResidentMatrix::multiply. Returns nothing where a worker gave
  /// wrong numbers, and has been dropped.
  virtual std::optional<Block> try_round(ResidentData& data, const Block& b,
                                         std::size_t rounds_after) = 0;

  /// That of the latest round, for a polynomial code.
  [[nodiscard]] virtual std::optional<Split> split() const { return std::nullopt; }
  /// Applies from the next round on. Without a split, the speeds choose. Throws InputError.
  virtual void reencode(std::optional<Split> split);
};

// What the codes share.

/// Whether a product of integers is still exact if it is decoded from combinations of rows.
bool rounds_safely(const Shape& a, const RowStatistics& statistics, const ProductPlan& plan);

/// For a code that always combines rows: makes `a` dense, and refuses integers that are too large.
void prepare_for_mixing(Session& session, Factor& a, const RowStatistics& statistics,
                        const ProductPlan& plan);

/// Makes a sparse `a` dense for a code that gives each worker one of this many parts of it. Throws
/// InputError where that would not fit.
void densify(Session& session, Factor& a, std::string_view scheme, std::size_t parts);

[[noreturn]] void refuse_large_integers(std::string_view scheme);

/// After a product has failed its test: drops the worker whose result is furthest off, so that the
/// round can be run again. False where none is to blame. An input may have changed instead, so this
/// first looks at the files, and then calls `require_same_a`; both throw InputError.
bool expel_culprit(Session& session, const std::vector<Suspect>& suspects,
                   const std::function<void()>& require_same_a);

}  // namespace firstk
