#include "cli/sweep_folder.h"

#include <fstream>
#include <tuple>

#include "bench/output/output.h"
#include "cli/output.h"
#include "lib/base/fail.h"

namespace firstk::cli {
namespace {

namespace fs = std::filesystem;

// As a shell would need it.
std::string command_line() {
  std::ifstream words("/proc/self/cmdline");
  std::string line = "firstk";
  std::string word;
  for (std::getline(words, word, '\0'); std::getline(words, word, '\0');) {
    const bool plain = word.find_first_of(" \t\n\"'\\$`*?;&|<>(){}[]#~!") == std::string::npos;
    line += plain ? " " : " '";
    for (const char letter : word) line += letter == '\'' ? "'\\''" : std::string(1, letter);
    line += plain ? "" : "'";
  }
  return line;
}

// Those of an earlier sweep would pass for this one's.
void remove_old_charts(const fs::path& folder) {
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
    if (entry.path().extension() == ".svg" &&
        lab::is_optional_figure(entry.path().stem().string())) {
      fs::remove(entry.path(), error);
    }
  }
}

}  // namespace

void prepare_sweep_folder(const fs::path& folder) {
  const fs::path figures = folder / "figures";
  std::error_code error;
  fs::create_directories(figures, error);
  if (error) {
    fail<InputError>("cannot make the folder {}: {}; give another with -o", figures.string(),
                     error.message());
  }
  std::ignore = OutputFile(folder / "results.json");
}

void write_sweep_folder(const fs::path& folder, lab::Results results) {
  results.command = command_line();
  write_whole(OutputFile(folder / "results.json"), lab::results_json(results));
  write_whole(OutputFile(folder / "results.csv"), lab::results_csv(results));
  write_whole(OutputFile(folder / "report.html"), lab::results_html(results));
  remove_old_charts(folder / "figures");
  for (const lab::Figure& figure : lab::figures(results)) {
    write_whole(OutputFile(folder / "figures" / (figure.name + ".svg")), figure.svg);
  }
}

}  // namespace firstk::cli
