#pragma once

#include <memory>

#include "master/matmul/coded_rows.h"
#include "master/schemes/scheme.h"
#include "master/session.h"

namespace firstk {

/// A matrix that lives on a session's workers for as long as the object does.
class ResidentMatrix {
 public:
  struct Plan {
    const Scheme& scheme;
    bool verify = true;
    /// The usual operand, for which the panels are cut.
    Shape operand;
    /// For integers held as float64: a bound on ‖B‖ in any round. Else 0.
    double integer_operand_norm = 0;
  };

  /// Returns while the panels are still being sent. Throws InputError.
  ResidentMatrix(Session& session, Factor a, const Plan& plan);
  ResidentMatrix(const ResidentMatrix&) = delete;
  ResidentMatrix& operator=(const ResidentMatrix&) = delete;
  ~ResidentMatrix() { session_.drop(data_); }

  [[nodiscard]] const Shape& shape() const { return rows_->source().shape(); }

  void await_placement() { session_.await_placement(data_); }

  /// One round. `b` is finite, and matches A's columns and element type.
  [[nodiscard]] Block multiply(const Block& b);

 private:
  Session& session_;
  const Scheme& scheme_;
  bool verify_;
  std::unique_ptr<const CodedRows> rows_;
  DataId data_ = 0;
};

}  // namespace firstk
