#pragma once

#include <span>
#include <sstream>
#include <string>
#include <vector>

namespace firstk::cli {

/// The items of an option that may be repeated, each time with several that commas separate.
inline std::vector<std::string> split_lists(std::span<const std::string> lists) {
  std::vector<std::string> items;
  for (const std::string& list : lists) {
    std::istringstream words(list);
    for (std::string word; std::getline(words, word, ',');) items.push_back(word);
  }
  return items;
}

}  // namespace firstk::cli
