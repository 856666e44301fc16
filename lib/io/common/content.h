#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "firstk/data_format.h"
#include "lib/base/bytes.h"

namespace firstk {

/// The text above a range from the middle of a file.
struct TextAbove {
  std::uint64_t bytes = 0;
  std::function<std::size_t()> count_lines;
  /// Whether that takes so long that only an error is worth it.
  bool is_slow_to_count = false;
};

/// What a file holds under its compression: a .npy file, a .npz file, Parquet, or text.
struct Content {
  /// For messages.
  std::string name;
  Bytes bytes;
  /// The array that was asked for, of a .npz file.
  std::string member;
  /// All members of a .npz file.
  std::vector<std::string> arrays;
  TextAbove above;
  /// The supplier opens such a file by its name, so `bytes` has only its start.
  bool is_parquet = false;
  /// Of Parquet, the row groups are read whose middles lie from the first up to the last.
  std::uint64_t first_byte = 0;
  std::uint64_t last_byte = UINT64_MAX;
};

/// An input's parts, without the empty ones. There is at least one.
using InputParts = std::vector<Content>;

/// Follows the options' `parts` and `encoding`. See resolve_input for the names. Throws InputError.
InputParts load_input(const std::string& path, const ReadOptions& options = {});

/// Whether it is neither compressed nor a matrix file.
bool is_plain_text(const Bytes& file);

/// One file, which may be empty. Throws InputError.
Content load_part(const std::string& path, const std::string& member, const std::string& encoding);

/// Such as "a.csv", or "a.csv and 3 more parts".
std::string name_of(const InputParts& parts);

/// Throws an InputError that lists the members to choose from.
[[noreturn]] void ask_for_member(const Content& archive, std::span<const std::string> members);

}  // namespace firstk
