// Reads a file of training data, and prints the seconds and the process's peak memory in bytes.
#include <fmt/format.h>

#include <fstream>

#include "lib/base/time.h"
#include "lib/io/labelled_data.h"

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  const firstk::Time start = firstk::steady_time();
  const firstk::LabelledData data = firstk::read_training_data(argv[1], {});
  const firstk::Seconds seconds = firstk::steady_time() - start;
  // Unlike getrusage, this does not count what the parent had before the exec.
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != "VmHWM:") {
  }
  std::size_t kilobytes = 0;
  status >> kilobytes;
  fmt::print("{} {} {}\n", seconds, 1024 * kilobytes, data.features->entries());
}
