#pragma once

#include <pybind11/pybind11.h>
#include "master/option_table.h"

namespace firstk::python {

namespace py = pybind11;

// The keys are the ids of the table of options, and None stands for the default. These
// throw TypeError for an unknown key or a value of the wrong type; the library checks the rest.

void read_options(const py::dict& given, const std::vector<OptionRow>& rows);

template <class Options>
Options options_from(const py::dict& given) {
  Options options;
  read_options(given, option_table(options));
  return options;
}

/// It also takes secret_file.
ClusterOptions cluster_options(const py::dict& given);

/// Nothing for "auto".
std::optional<Split> split_or_auto(py::handle given);

}  // namespace firstk::python
