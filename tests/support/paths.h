#pragma once

#include <string>

namespace firstk::test {

std::string firstk_program();

/// A file in tests/samples, which keeps one of each released format version.
std::string sample_path(const std::string& name);

/// A file in examples.
std::string example_path(const std::string& name);

}  // namespace firstk::test
