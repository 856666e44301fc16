#include <gtest/gtest.h>

#include <algorithm>
#include <iterator>
#include <regex>
#include <sstream>

#include "tests/support/errors.h"
#include "tests/support/matmul_files.h"
#include "tests/support/paths.h"

namespace firstk::test {
namespace {

using Words = std::vector<std::string>;

Words words_of(const std::string& line) {
  std::istringstream stream(line);
  return {std::istream_iterator<std::string>(stream), {}};
}

/// A folder with the files that the examples name.
class CommandHelp : public MatmulFiles {
 protected:
  void SetUp() override {
    std::string table = "size,price\n";
    for (int row = 0; row < 100; ++row) {
      table += std::to_string(row % 17) + "," + std::to_string(row) + ".5\n";
    }
    folder.write("data.csv", table);
    folder.write("test.csv", table);
    folder.write("secret.txt", "swordfish\n");
  }

  /// Every line after "Example:", without the program's name.
  static std::vector<Words> examples_of(const std::string& command) {
    Program program(words_of(command + " --help"));
    EXPECT_EQ(program.finish(), 0);
    EXPECT_EQ(program.errors(), "");
    std::istringstream help(program.output());
    std::string line;
    while (std::getline(help, line) && line != "Example:") {
    }
    std::vector<Words> examples;
    while (std::getline(help, line)) {
      constexpr std::string_view start = "  firstk ";
      EXPECT_TRUE(line.starts_with(start)) << line;
      examples.push_back(words_of(line.erase(0, start.size())));
    }
    return examples;
  }

  /// Cuts a sweep short, and dials a port of our own, on which no master listens.
  void expect_to_run(Words example) const {
    const std::string command = example.at(0);
    const bool dials = command == "worker" || command == "status";
    if (dials) {
      std::ranges::replace_if(
          example, [](const std::string& word) { return word.find(':') != std::string::npos; },
          port.address());
      example.insert(example.end(), {"--timeout", "0.1"});
    } else if (command == "bench") {
      example.insert(example.end(), {"--simulate", "--scheme", "steered", "--repeats", "1",
                                     example.at(1) == "matmul" ? "--rounds" : "--steps", "1"});
    }
    Program program(example, {}, {"env", "-C", folder.root(), firstk_program()});
    EXPECT_EQ(program.finish(), dials ? 1 : 0) << program.errors();
    EXPECT_TRUE(!dials || contains(program.errors(), {port.address()})) << program.errors();
  }

  ReservedPort port;
};

TEST_F(CommandHelp, EndsWithAnExampleThatRuns) {
  // The example of predict reads the model that the one of train writes.
  for (const std::string command : {"", "matmul", "train", "predict", "worker", "status", "bench",
                                    "bench matmul", "bench train", "plan"}) {
    SCOPED_TRACE("firstk " + command);
    const std::vector<Words> examples = examples_of(command);
    ASSERT_FALSE(examples.empty());
    const Words name = words_of(command);
    EXPECT_EQ(std::ranges::mismatch(name, examples.back()).in1, name.end());
    for (const Words& example : examples) expect_to_run(example);
  }
}

TEST(CommandWords, HelpIsAlsoACommand) {
  Program program({"help", "bench", "train"});
  EXPECT_EQ(program.finish(), 0);
  EXPECT_TRUE(contains(program.output(), {"Usage: firstk bench train"})) << program.output();
}

TEST(CommandWords, AMistakeIsNamedWithWhatWasMeant) {
  const std::vector<std::pair<std::string, std::string>> mistakes = {
      {"", "name a command first; firstk takes one of matmul, "},
      {"trian x.csv", "no command 'trian' (did you mean train?)"},
      {"bench", "firstk bench takes one of matmul, train;"},
      {"bench matmull", "no command 'bench matmull' (did you mean matmul?)"},
      {"matmul A B -o C --wokers=3", "no option --wokers (did you mean --workers?)"},
      {"matmul A B -o C --colour", "no option --colour; see firstk matmul --help"},
      {"matmul A B D -o C", "no use for the argument 'D'"},
      {"train - -o m.json --ignore id name", "if it is a column, write --ignore id,name"}};
  for (const auto& [line, advice] : mistakes) {
    Program program(words_of(line));
    EXPECT_EQ(program.finish(), 2) << line;
    EXPECT_TRUE(contains(program.errors(), {advice})) << program.errors();
  }
}

TEST(CommandVersion, IsOneLineOnStandardOutput) {
  Program program({"--version"});
  EXPECT_EQ(program.finish(), 0);
  EXPECT_EQ(program.errors(), "");
  EXPECT_TRUE(std::regex_match(program.output(), std::regex(R"(firstk \d+\.\d+\.\d+\n)")))
      << program.output();
}

}  // namespace
}  // namespace firstk::test
