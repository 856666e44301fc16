#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace firstk::test {

/// A new folder that goes with the object.
class TempFolder {
 public:
  TempFolder();
  TempFolder(const TempFolder&) = delete;
  TempFolder& operator=(const TempFolder&) = delete;
  ~TempFolder();

  [[nodiscard]] const std::filesystem::path& root() const { return root_; }
  [[nodiscard]] std::string path(std::string_view name) const { return root_ / name; }
  /// Returns the file's path.
  std::string write(std::string_view name, std::string_view content);

 private:
  std::filesystem::path root_;
};

std::string read_file(const std::string& path);

/// The folder of public data that FIRSTK_TEST_DATA names.
std::optional<std::filesystem::path> public_data();
inline constexpr std::string_view no_public_data =
    "set FIRSTK_TEST_DATA to the folder of public data to run this test";

}  // namespace firstk::test
