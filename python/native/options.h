#pragma once

#include <pybind11/pybind11.h>

#include "firstk/options.h"
#include "firstk/train_options.h"

namespace firstk::python {

namespace py = pybind11;

// The keys are the command line's options with underscores, and None stands for the default. These
// throw TypeError for an unknown key or a value of the wrong type; the library checks the rest.

ClusterOptions cluster_options(const py::dict& given);
MultiplyOptions multiply_options(const py::dict& given);
DistributeOptions distribute_options(const py::dict& given);
TrainOptions train_options(const py::dict& given);

/// Nothing for "auto".
std::optional<Split> split_or_auto(py::handle given);

}  // namespace firstk::python
