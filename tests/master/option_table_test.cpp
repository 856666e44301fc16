#include <gtest/gtest.h>

#include <cmath>
#include "lib/base/at_exit.h"
#include "lib/base/option_names.h"
#include "master/option_table.h"
#include "master/schemes/scheme.h"
#include "tests/support/errors.h"

namespace firstk::test {
namespace {

std::string spelled_for(Spelling spelling, const std::function<std::string()>& make) {
  const AtExit restore([] { spell_options_for(Spelling::command_line); });
  spell_options_for(spelling);
  return make();
}

TEST(OptionNames, FollowTheFrontEndAndLeaveValuesAlone) {
  const auto make = [] {
    return phrase("{}: give @scheme='{}', @wait_for={} or @resume", "@l2.csv", "is-gc", 3);
  };
  EXPECT_EQ(spelled_for(Spelling::command_line, make),
            "@l2.csv: give --scheme is-gc, --wait-for 3 or --resume");
  EXPECT_EQ(spelled_for(Spelling::python, make),
            "@l2.csv: give scheme='is-gc', wait_for=3 or resume");
  EXPECT_EQ(spelled_for(Spelling::cpp, make),
            "@l2.csv: give scheme = \"is-gc\", wait_for = 3 or checkpoint.resume");
}

TEST(OptionNames, SpellAWordThatIsKnownOnlyAtRunTime) {
  const auto solver = [] { return option_name("solver", "auto"); };
  const auto loss = [] { return option_name("loss", "squared-hinge"); };
  EXPECT_EQ(spelled_for(Spelling::python, solver), "solver='lbfgs'");
  EXPECT_EQ(spelled_for(Spelling::command_line, loss), "--loss squared-hinge");
  EXPECT_EQ(spelled_for(Spelling::cpp, loss), "loss = Loss::squared_hinge");
}

TEST(OptionTable, HasEveryOptionThatASchemeLists) {
  TrainOptions options;
  const std::vector<OptionRow> rows = option_table(options);
  for (const Scheme* scheme : schemes(Purpose::train)) {
    for (const std::string_view id : scheme->training.options) {
      EXPECT_TRUE(id.empty() || std::ranges::count(rows, id, &OptionRow::id) == 1) << id;
    }
  }
}

TEST(OptionTable, RefusesWhatIsNoNumber) {
  EXPECT_TRUE(
      fails_with<InputError>([] { check_ranges(TrainOptions{.momentum = NAN}); }, {"--momentum"}));
  EXPECT_TRUE(fails_with<InputError>([] { check_ranges(ClusterOptions{.timeout = never}); },
                                     {"--timeout", "finite"}));
}

}  // namespace

}  // namespace firstk::test
