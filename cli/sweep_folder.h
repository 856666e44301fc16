#pragma once

#include <filesystem>

#include "bench/lab/results.h"

namespace firstk::cli {

/// Makes the folder for a sweep's files. Throws InputError where they could not be written.
void prepare_sweep_folder(const std::filesystem::path& folder);

/// Replaces the files of any earlier sweep. They name this process's command line.
void write_sweep_folder(const std::filesystem::path& folder, lab::Results results);

}  // namespace firstk::cli
