#pragma once

#include <string>
#include <vector>

namespace firstk {

/// The files that an input's name stands for.
struct InputPaths {
  /// "-" is standard input.
  std::vector<std::string> files;
  /// Of FILE:MEMBER.
  std::string member;
};

/// A name is a file, "-", a folder of parts or a pattern such as part-*.csv, here or at a URL,
/// perhaps with a member after a colon. A file that has the very name wins. Parts come in the order
/// of their numbers. Opens nothing, and throws InputError where nothing can be read.
InputPaths resolve_input(const std::string& name);

/// Whether one name comes before another, where 2 is before 10.
bool precedes_by_number(const std::string& a, const std::string& b);

bool names_input(const std::string& name);

}  // namespace firstk
