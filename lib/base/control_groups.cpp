#include "lib/base/control_groups.h"

#include <fmt/format.h>

#include <fstream>
#include <optional>
#include <sstream>
#include <string>

namespace firstk {
namespace {

bool lists(std::string_view with_commas, std::string_view name) {
  return fmt::format(",{},", with_commas).find(fmt::format(",{},", name)) != std::string::npos;
}

// Each line is "NUMBER:CONTROLLERS:PATH". That of version 2 has no controllers.
std::optional<std::filesystem::path> own_group(std::string_view controller,
                                               const std::filesystem::path& root) {
  std::ifstream file(root / "proc/self/cgroup");
  std::string number;
  std::string controllers;
  for (std::string path; std::getline(file, number, ':') && std::getline(file, controllers, ':') &&
                         std::getline(file, path);) {
    if (lists(controllers, controller)) return path;
  }
  return std::nullopt;
}

struct Mount {
  /// The part of the file system that is mounted. In a container it may be the container's group.
  std::string top;
  std::string folder;
  std::string type;
  std::string options;
};

// A line of mountinfo is "ID PARENT DEVICE TOP FOLDER ... - TYPE SOURCE OPTIONS".
Mount parse_mount(const std::string& line) {
  Mount mount;
  std::istringstream words(line);
  std::string other;
  words >> other >> other >> other >> mount.top >> mount.folder;
  while (words >> other && other != "-") {
  }
  words >> mount.type >> other >> mount.options;
  return mount;
}

}  // namespace

std::vector<std::filesystem::path> control_groups(std::string_view controller,
                                                  const std::filesystem::path& root) {
  std::vector<std::filesystem::path> folders;
  std::ifstream mounts(root / "proc/self/mountinfo");
  for (std::string line; std::getline(mounts, line);) {
    const Mount mount = parse_mount(line);
    const bool is_version_1 = mount.type == "cgroup" && lists(mount.options, controller);
    if (!is_version_1 && mount.type != "cgroup2") continue;
    const auto group = own_group(is_version_1 ? controller : "", root);
    if (!group) continue;
    const std::filesystem::path way_down = group->lexically_relative(mount.top);
    if (way_down.empty() || *way_down.begin() == "..") continue;
    folders.push_back(root / std::filesystem::path(mount.folder).relative_path());
    for (const std::filesystem::path& name : way_down) {
      if (name != ".") folders.push_back(folders.back() / name);
    }
  }
  return folders;
}

}  // namespace firstk
