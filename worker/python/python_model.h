#pragma once

#include <limits>

#include "firstk/custom_model.h"
#include "worker/python/function_runner.h"

// A model in a Python file, for the lab. python/firstk/_model_file.py says what the file defines.

namespace firstk {

/// The file's name among the models, and its number among a session's functions.
inline constexpr std::string_view python_model_name = "python file";
inline constexpr std::uint64_t python_model_function = std::numeric_limits<std::uint64_t>::max();

/// What a runner needs to know the model. Throws InputError.
DefineFunction read_python_model(const std::string& path);

/// Its functions throw RunError.
CustomModel python_model(const std::shared_ptr<FunctionRunner>& runner);

}  // namespace firstk
