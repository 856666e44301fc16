#include "lib/io/common/input_paths.h"

#include <glob.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <set>

#include "lib/base/fail.h"
#include "lib/io/common/input_file.h"
#include "lib/io/supplier/urls.h"

namespace firstk {
namespace {

namespace fs = std::filesystem;

// Spark and Hadoop leave _SUCCESS and hidden checksums beside the parts, and write partitions as
// folders such as year=2020.
enum class FolderEntry : std::uint8_t { part, partition, hidden };

FolderEntry kind_of_entry(const std::string& folder, std::string_view name, bool is_folder) {
  if (name == "_delta_log" || name == ".hoodie") {
    fail<InputError>(
        "{} is a Delta or Hudi table, whose files also hold rows that have been deleted; export it "
        "as plain Parquet",
        folder);
  }
  if (name.starts_with('.') || name.ends_with("_$folder$")) return FolderEntry::hidden;
  if (is_folder && name.find('=') != std::string_view::npos) return FolderEntry::partition;
  return name.starts_with('_') ? FolderEntry::hidden : FolderEntry::part;
}

void add_files_in(const std::string& folder, std::vector<std::string>& files) {
  require_readable(folder);
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
    const FolderEntry kind =
        kind_of_entry(folder, entry.path().filename().string(), entry.is_directory(error));
    if (kind == FolderEntry::partition) add_files_in(entry.path(), files);
    if (kind == FolderEntry::part) files.push_back(entry.path());
  }
}

/// The same for a listing of all that lies below a URL, whose files all start with the folder.
std::vector<std::string> entries_among(const std::string& folder, const UrlListing& listing) {
  std::set<std::string> entries;
  for (const std::string& file : listing.files) {
    FolderEntry kind = FolderEntry::partition;
    std::size_t end = folder.find_last_not_of('/') + 1;
    while (kind == FolderEntry::partition && end < file.size()) {
      const std::size_t begin = end + 1;
      end = std::min(file.find('/', begin), file.size());
      kind = kind_of_entry(folder, file.substr(begin, end - begin), end < file.size());
    }
    if (kind == FolderEntry::part) entries.insert(file.substr(0, end));
  }
  return {entries.begin(), entries.end()};
}

/// What a writer leaves to say that it has finished, and to sum up the parts.
bool is_marker(const std::string& file) {
  const std::string name = fs::path(file).filename();
  return name == "_SUCCESS" || name == "_metadata" || name == "_common_metadata";
}

/// A folder such as year=2020 stands for its parts.
std::vector<std::string> matches_of(const std::string& pattern) {
  glob_t found{};
  std::vector<std::string> matches;
  if (glob(pattern.c_str(), GLOB_NOSORT, nullptr, &found) == 0)
    matches.assign(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  std::vector<std::string> files;
  for (const std::string& match : matches) {
    std::error_code error;
    if (fs::path(match).filename().string().find('=') != std::string::npos &&
        fs::is_directory(match, error)) {
      add_files_in(match, files);
    } else if (!is_marker(match)) {
      files.push_back(match);
    }
  }
  std::ranges::sort(files, precedes_by_number);
  return files;
}

/// A file's name without its numbers, and without the random names that writers of Parquet give.
std::string stem_of_part(const std::string& file) {
  constexpr std::size_t shortest_random_name = 16;
  std::string name = fs::path(file).filename();
  // Ray's are 22 letters or digits, before two numbers of six digits.
  constexpr std::size_t rays_name = 22;
  const std::size_t numbers_end = name.find_first_not_of("0123456789_", rays_name);
  if (name.find('_') == rays_name && name.rfind('_', rays_name + 7) == rays_name + 7 &&
      numbers_end >= rays_name + 14)
    name.erase(0, rays_name);
  for (std::size_t begin = 0; begin < name.size(); ++begin) {
    const std::size_t length =
        std::min(name.find_first_not_of("0123456789abcdef-", begin), name.size()) - begin;
    if (length >= shortest_random_name) name.erase(begin, length);
  }
  std::erase_if(name, [](char letter) { return letter >= '0' && letter <= '9'; });
  return name.starts_with("part") ? "part" + fs::path(name).extension().string() : name;
}

std::vector<std::string> as_parts(const std::string& folder, std::vector<std::string> files) {
  if (files.empty()) fail<InputError>("{} is a folder without files; name a file", folder);
  std::ranges::sort(files, precedes_by_number);
  // Training and test data must not become one because they share a folder.
  for (const std::string& file : files) {
    if (stem_of_part(file) == stem_of_part(files.front())) continue;
    fail<InputError>(
        "{} is a folder, and {} and {} are not numbered parts of one input; name a file, or a "
        "pattern in quotes such as '{}'",
        folder, files.front(), file,
        (fs::path(folder) / (file.ends_with(".parquet") ? "*.parquet" : "*.csv")).string());
  }
  return files;
}

std::vector<std::string> files_at_url(const std::string& url) {
  UrlListing listing = list_url(url);
  if (listing.is_folder) return as_parts(url, entries_among(url, listing));
  std::erase_if(listing.files, is_marker);
  std::ranges::sort(listing.files, precedes_by_number);
  return listing.files;
}

std::vector<std::string> files_named(const std::string& name) {
  std::error_code error;
  if (name == "-") return {name};
  if (is_url(name)) return files_at_url(name);
  if (fs::is_directory(name, error)) {
    std::vector<std::string> files;
    add_files_in(name, files);
    return as_parts(name, std::move(files));
  }
  if (fs::exists(name, error)) return {name};
  return name.find_first_of("*?[") == std::string::npos ? std::vector<std::string>()
                                                        : matches_of(name);
}

InputPaths find_input(const std::string& name) {
  InputPaths paths{files_named(name)};
  const std::size_t colon = name.rfind(':');
  if (!paths.files.empty() || colon == std::string::npos) return paths;
  if (is_url(name) && colon < name.rfind('/')) return paths;
  return {files_named(name.substr(0, colon)), name.substr(colon + 1)};
}

}  // namespace

InputPaths resolve_input(const std::string& name) {
  if (name.empty()) fail<InputError>("the path of an input is empty; name a file");
  InputPaths paths = find_input(name);
  if (paths.files.empty() && is_url(name))
    fail<InputError>("there is no file at {}; check the URL, and that you may read it", name);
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
