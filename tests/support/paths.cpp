#include "tests/support/paths.h"

namespace firstk::test {

std::string firstk_program() { return FIRSTK_PROGRAM; }

std::string sample_path(const std::string& name) { return FIRSTK_SAMPLES "/" + name; }

std::string example_path(const std::string& name) { return sample_path("../../examples/" + name); }

}  // namespace firstk::test
