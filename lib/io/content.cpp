#include "lib/io/content.h"

#include <iconv.h>

#include <algorithm>
#include <cerrno>

#include "firstk/error.h"
#include "lib/base/fail.h"
#include "lib/io/archive.h"
#include "lib/io/gzip.h"
#include "lib/io/input_file.h"
#include "lib/io/input_paths.h"
#include "lib/io/line_watch.h"
#include "lib/io/mtx.h"
#include "lib/io/signature.h"
#include "lib/io/text.h"

namespace firstk {
namespace {

Bytes to_utf8(const Content& content, const char* encoding) {
  void* opened = iconv_open("UTF-8", encoding);
  if (reinterpret_cast<std::intptr_t>(opened) == -1) {
    fail<InputError>("{}: this system cannot convert {}; save the file as UTF-8", content.name,
                     encoding);
  }
  const std::unique_ptr<void, int (*)(iconv_t)> converter(opened, iconv_close);
  ByteSink sink{LineWatch(content.name)};
  std::string piece(ByteSink::piece_bytes, 0);
  char* in = const_cast<char*>(as_text(content.bytes).data());
  for (std::size_t left = content.bytes.size(); left > 0;) {
    char* out = piece.data();
    std::size_t room = piece.size();
    if (iconv(converter.get(), &in, &left, &out, &room) == SIZE_MAX && errno != E2BIG) {
      fail<InputError>("{}: the {} text is truncated or damaged at byte {}; copy or save it again",
                       content.name, encoding, content.bytes.size() - left);
    }
    sink.append({piece.data(), out});
  }
  return std::move(sink).finish();
}

// Returns false for a .npz file, which stays as it is.
bool unpack_archive(Content& content) {
  const std::vector<std::string> members = list_members(content.name, content.bytes);
  const auto is_array = [](const std::string& member) { return member.ends_with(".npy"); };
  if (encoding_of(as_text(content.bytes)) == Encoding::zip &&
      std::ranges::all_of(members, is_array)) {
    content.arrays = members;
    return false;
  }
  if (std::ranges::count(members, "xl/workbook.xml") + std::ranges::count(members, "content.xml") >
      0) {
    fail<InputError>("{}: this is an Excel or OpenDocument workbook; save the sheet as CSV",
                     content.name);
  }
  const auto is_wanted = [&](const std::string& member) {
    return content.member.empty() || member == content.member ||
           member.ends_with("/" + content.member);
  };
  if (std::ranges::count_if(members, is_wanted) != 1) ask_for_member(content, members);
  const std::string& member = *std::ranges::find_if(members, is_wanted);
  content = {content.name + ":" + member, extract_member(content.name, content.bytes, member)};
  return true;
}

// Returns false where there was nothing to take off.
bool unwrap(Content& content) {
  const Encoding encoding = encoding_of(as_text(content.bytes));
  if (encoding == Encoding::plain || encoding == Encoding::npy) return false;
  if (encoding == Encoding::zip || encoding == Encoding::tar) return unpack_archive(content);
  if (is_text(encoding)) {
    content.bytes = to_utf8(content, encoding == Encoding::utf16 ? "UTF-16" : "UTF-32");
  } else {
    content.bytes = (encoding == Encoding::gzip ? gunzip : decompress)(content.name, content.bytes);
  }
  return true;
}

struct Loaded {
  Content content;
  std::size_t file_size = 0;
  /// Whether a file in its format can be empty.
  bool plain_text = false;
};

Loaded load_file(const std::string& path, const std::string& member) {
  // A file can hold itself.
  constexpr int most_layers = 5;
  Content content{path == "-" ? "standard input" : path, {}, member};
  const LineWatch watch(content.name);
  content.bytes = path == "-" ? map_standard_input(watch) : map_file(path, watch);
  const std::size_t file_size = content.bytes.size();
  const bool plain_text =
      is_text(encoding_of(as_text(content.bytes))) && !has_mtx_banner(as_text(content.bytes));
  for (int layers = 0; unwrap(content);) {
    if (++layers > most_layers) {
      fail<InputError>("{}: it is packed more than {} times over; unpack it", path, most_layers);
    }
  }
  if (!content.member.empty() && encoding_of(as_text(content.bytes)) != Encoding::zip) {
    fail<InputError>("{}: this is no archive, so it has no member {}; leave that out", content.name,
                     excerpt(member));
  }
  return {content, file_size, plain_text};
}

}  // namespace

InputParts load_input(const std::string& name, std::span<const std::string> further_names) {
  if (std::ranges::count(further_names, "-") > (name == "-" ? 0 : 1)) {
    fail<InputError>("standard input can be read only once; give - once");
  }
  std::vector<InputPaths> inputs{resolve_input(name)};
  for (const std::string& further : further_names) inputs.push_back(resolve_input(further));
  std::vector<Loaded> files;
  for (const InputPaths& input : inputs) {
    for (const std::string& file : input.files) files.push_back(load_file(file, input.member));
  }
  // A partition without rows is written as an empty text, but in no other format as an empty file.
  const bool may_be_empty = std::ranges::all_of(files, &Loaded::plain_text);
  InputParts parts;
  for (const Loaded& file : files) {
    if (file.file_size == 0 && !may_be_empty) refuse_foreign(file.content.name, {});
    if (file.content.bytes.size() > 0) parts.push_back(file.content);
  }
  if (parts.empty()) refuse_foreign(files.front().content.name, {});
  return parts;
}

std::string name_of(const InputParts& parts) {
  if (parts.size() == 1) return parts.front().name;
  return fmt::format("{} and {} more part{}", parts.front().name, parts.size() - 1,
                     parts.size() == 2 ? "" : "s");
}

void ask_for_member(const Content& archive, std::span<const std::string> members) {
  if (members.empty())
    fail<InputError>("{}: the archive is empty; check what wrote it", archive.name);
  fail<InputError>(
      "{}: the archive holds {}{}; name one as {}:NAME", archive.name, list_excerpts(members),
      archive.member.empty() ? "" : ", and no single " + excerpt(archive.member), archive.name);
}

}  // namespace firstk
