#pragma once

#include <memory>

#include "master/jobs/matmul/resident_matrix.h"

namespace firstk {

/// A matrix under a polynomial code. Each worker has one share of it, and gets one of each B.
/// `a` is of float64 or of bytes.
std::unique_ptr<ResidentMatrix> polynomial_matrix(Session& session, Factor a,
                                                  const ResidentMatrix::Plan& plan);

}  // namespace firstk
