#include "lib/io/common/input_paths.h"

#include <glob.h>

#include <algorithm>
#include <cstring>
#include <filesystem>

#include "lib/base/fail.h"
#include "lib/io/common/input_file.h"

namespace firstk {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> matches_of(const std::string& pattern) {
  glob_t found{};
  std::vector<std::string> files;
  if (glob(pattern.c_str(), GLOB_NOSORT, nullptr, &found) == 0) {
    files.assign(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  }
  globfree(&found);
  std::ranges::sort(files, precedes_by_number);
  return files;
}

// Spark and Hadoop leave _SUCCESS and hidden checksums beside the parts, and write partitions as
// folders such as year=2020.
void add_files_in(const std::string& folder, std::vector<std::string>& files) {
  require_readable(folder);
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
    const std::string name = entry.path().filename();
    if (name.find('=') != std::string::npos && !name.starts_with('.') &&
        entry.is_directory(error)) {
      add_files_in(entry.path(), files);
    } else if (!name.starts_with('.') && !name.starts_with('_')) {
      files.push_back(entry.path());
    }
  }
}

std::vector<std::string> parts_in(const std::string& folder) {
  std::vector<std::string> files;
  add_files_in(folder, files);
  if (files.empty()) fail<InputError>("{} is a folder without files; name a file", folder);
  std::ranges::sort(files, precedes_by_number);
  // Training and test data must not become one because they share a folder.
  const auto stem = [](const std::string& file) {
    std::string name = fs::path(file).filename();
    std::erase_if(name, [](char letter) { return letter >= '0' && letter <= '9'; });
    return name.starts_with("part") ? "part" + fs::path(name).extension().string() : name;
  };
  for (const std::string& file : files) {
    if (stem(file) == stem(files.front())) continue;
    fail<InputError>(
        "{} is a folder, and {} and {} are not numbered parts of one input; name a file, or a "
        "pattern in quotes such as '{}'",
        folder, files.front(), file, (fs::path(folder) / "*.csv").string());
  }
  return files;
}

std::vector<std::string> files_named(const std::string& name) {
  std::error_code error;
  if (name == "-") return {name};
  if (fs::is_directory(name, error)) return parts_in(name);
  if (fs::exists(name, error)) return {name};
  return name.find_first_of("*?[") == std::string::npos ? std::vector<std::string>()
                                                        : matches_of(name);
}

InputPaths find_input(const std::string& name) {
  InputPaths paths{files_named(name)};
  const std::size_t colon = name.rfind(':');
  if (!paths.files.empty() || colon == std::string::npos) return paths;
  return {files_named(name.substr(0, colon)), name.substr(colon + 1)};
}

}  // namespace

InputPaths resolve_input(const std::string& name) {
  if (name.empty()) fail<InputError>("the path of an input is empty; name a file");
  InputPaths paths = find_input(name);
  if (paths.files.empty()) paths = {{name}};
  for (const std::string& file : paths.files) {
    if (file != "-") require_readable(file);
  }
  return paths;
}

bool precedes_by_number(const std::string& a, const std::string& b) {
  return strverscmp(a.c_str(), b.c_str()) < 0;
}

bool names_input(const std::string& name) { return !find_input(name).files.empty(); }

}  // namespace firstk
