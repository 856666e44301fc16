#pragma once

#include <pybind11/pybind11.h>

#include "firstk/model.h"

// Models and layouts as dictionaries of plain values, which `_model.py` describes.

namespace firstk::python {

namespace py = pybind11;

py::dict to_dict(const DataLayout& layout);
py::dict to_dict(const Model& model);
DataLayout layout_from(const py::dict& given);
Model model_from(const py::dict& given);

/// Adds the functions that need no cluster.
void define_model_functions(py::module_& module);

}  // namespace firstk::python
