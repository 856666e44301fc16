#include <sys/stat.h>

#include <csignal>
#include <fstream>

#include "tests/support/errors.h"
#include "tests/support/matmul_files.h"

namespace firstk::test {
namespace {

class ChangedInput : public MatmulFiles {
 protected:
  void overwrite_a() const {
    std::fstream file(a_path, std::ios::in | std::ios::out | std::ios::binary);
    file.seekp(-100'000, std::ios::end) << std::string(100'000, 0);
  }

  void shorten_a() const { std::filesystem::resize_file(a_path, 0); }

  void expect_only_a_to_be_named(Program& program) const {
    EXPECT_EQ(program.finish(), 2) << program.errors();
    EXPECT_TRUE(contains(program.errors(), {"error: " + a_path + " changed"}));
    EXPECT_EQ(program.errors().find("warning"), std::string::npos) << program.errors();
    EXPECT_FALSE(std::filesystem::exists(c_path));
  }

  // The program opens `pipe` after A, so A is mapped once this has it open.
  void change_before_feeding(const std::string& pipe, const std::string& content,
                             bool shortens) const {
    std::ofstream feed(pipe, std::ios::binary);
    shortens ? shorten_a() : overwrite_a();
    feed << content;
  }

  [[nodiscard]] std::string make_pipe() const {
    std::string pipe = folder.path("pipe");
    EXPECT_EQ(mkfifo(pipe.c_str(), 0600), 0);
    return pipe;
  }
};

TEST_F(ChangedInput, AProductNamesTheFile) {
  const std::string pipe = make_pipe();
  for (const bool shortens : {false, true}) {
    save(a_path, a);
    Program program({"matmul", a_path, pipe, "-o", c_path, "--workers", "2", "--no-verify"});
    change_before_feeding(pipe, read_file(b_path), shortens);
    expect_only_a_to_be_named(program);
  }
}

TEST_F(ChangedInput, AFitAndAPredictionNameTheFile) {
  const std::string pipe = make_pipe();
  const std::string labels = save(folder.path("y.npy"), random_block({120, 1}, random), true);
  const std::string model = folder.path("model.json");
  c_path = folder.path("output.txt");
  ASSERT_EQ(Program({"train", a_path, "--labels", labels, "-o", model, "--steps", "1"}).finish(),
            0);
  for (const bool shortens : {false, true}) {
    for (std::vector<std::string> command :
         {std::vector<std::string>{"train"}, {"predict", model}}) {
      save(a_path, a);
      command.insert(command.end(), {a_path, "--labels", pipe, "-o", c_path});
      Program program(command);
      change_before_feeding(pipe, read_file(labels), shortens);
      expect_only_a_to_be_named(program);
    }
  }
}

TEST_F(ChangedInput, APowerBlamesNoWorkerWhenItResendsARewrittenMatrix) {
  save(a_path, make_block({120, 120}, [](auto i, auto j) { return (i + 1) % 120 == j ? 1 : 0; }));
  Program program(matmul({"--power", "1000000000", "--workers", "3", "--tolerate", "0", "--verbose",
                          "--checkpoint", folder.path("state"), "--checkpoint-every", "0"}));
  const pid_t worker = program.await_workers(1)[0];
  program.await("checkpoint after step");
  // The master is held, so that the worker is still there to be killed.
  kill(program.pid(), SIGSTOP);
  overwrite_a();
  kill(worker, SIGKILL);
  kill(program.pid(), SIGCONT);
  expect_only_a_to_be_named(program);
}

TEST_F(ChangedInput, AFileMayBeReplacedByRenaming) {
  const std::string pipe = make_pipe();
  Program program({"matmul", a_path, pipe, "-o", c_path, "--workers", "2"});
  {
    std::ofstream feed(pipe, std::ios::binary);
    save(a_path, b);
    feed << read_file(b_path);
  }
  EXPECT_EQ(program.finish(), 0) << program.errors();
  EXPECT_TRUE(product_is_right());
}

}  // namespace
}  // namespace firstk::test
