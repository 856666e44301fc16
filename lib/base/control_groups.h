#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

namespace firstk {

/// The folders of the control groups whose limits bind this process, outermost first. They are
/// those of version 2, and those of version 1 for `controller`. `root` stands for "/".
std::vector<std::filesystem::path> control_groups(std::string_view controller,
                                                  const std::filesystem::path& root);

}  // namespace firstk
