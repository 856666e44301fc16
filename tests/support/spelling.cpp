#include "lib/base/option_names.h"

namespace firstk::test {
namespace {

// The tests look for options in messages as the command line spells them.
[[maybe_unused]] const bool is_spelling_set = (spell_options_for(Spelling::command_line), true);

}  // namespace

}  // namespace firstk::test
