#pragma once

#include <span>
#include <string>
#include <vector>

#include "firstk/model.h"

namespace firstk {

struct Model;

/// The classes as LIBLINEAR's labels. Throws InputError unless each is a whole number of 32 bits.
std::vector<int> liblinear_labels(std::span<const std::string> classes);

/// A model file with which liblinear-predict gives this model's predictions. Feature j, from 0,
/// is its index j + 1. Throws InputError.
std::string to_liblinear(const Model& model);

/// Throws InputError for a model that LIBLINEAR cannot express, whatever its classes.
void require_liblinear(Loss loss, const DataLayout& layout);

}  // namespace firstk
