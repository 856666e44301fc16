#pragma once

#include <Eigen/Core>

namespace firstk {

// What the library hands out. They convert to and from Eigen::MatrixXd and VectorXd, whose way of
// allocating changes with options such as -march=native, so that a program could not free the
// library's.

using PlainMatrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::DontAlign>;
using PlainVector = Eigen::Matrix<double, Eigen::Dynamic, 1, Eigen::DontAlign>;

}  // namespace firstk
