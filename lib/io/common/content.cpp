#include "lib/io/common/content.h"

#include <iconv.h>

#include <algorithm>
#include <cerrno>

#include "lib/base/fail.h"
#include "lib/io/common/archive.h"
#include "lib/io/common/gzip.h"
#include "lib/io/common/input_file.h"
#include "lib/io/common/input_paths.h"
#include "lib/io/common/line_watch.h"
#include "lib/io/common/signature.h"
#include "lib/io/common/text.h"
#include "lib/io/mtx/mtx.h"

namespace firstk {
namespace {

Bytes to_utf8(const Content& content, const std::string& encoding) {
  void* opened = iconv_open("UTF-8", encoding.c_str());
  if (reinterpret_cast<std::intptr_t>(opened) == -1) {
    fail<InputError>("@encoding {} is unknown; give a name from iconv -l", excerpt(encoding));
  }
  const std::unique_ptr<void, int (*)(iconv_t)> converter(opened, iconv_close);
  ByteSink sink{LineWatch(content.name)};
  std::string piece(ByteSink::piece_bytes, 0);
  char* in = const_cast<char*>(as_text(content.bytes).data());
  // A last call without input yields a letter that was still waiting for its accent.
  for (std::size_t left = content.bytes.size(); in != nullptr;) {
    if (left == 0) in = nullptr;
    char* out = piece.data();
    std::size_t room = piece.size();
    if (iconv(converter.get(), &in, &left, &out, &room) == SIZE_MAX && errno != E2BIG) {
      fail<InputError>("{}: the text is truncated, or is not {}, at byte {}; check @encoding",
                       content.name, encoding, content.bytes.size() - left + 1);
    }
    sink.append({piece.data(), out});
  }
  return std::move(sink).finish();
}

// Returns false for a .npz file, which stays as it is.
bool unpack_archive(Content& content) {
  const std::vector<std::string> members = list_members(content.name, content.bytes);
  const auto is_array = [](const std::string& member) { return member.ends_with(".npy"); };
  if (signature_of(as_text(content.bytes)) == Signature::zip &&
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
  const Signature signature = signature_of(as_text(content.bytes));
  if (signature == Signature::plain || signature == Signature::npy) return false;
  if (signature == Signature::zip || signature == Signature::tar) return unpack_archive(content);
  content.bytes = (signature == Signature::gzip ? gunzip : decompress)(content.name, content.bytes);
  return true;
}

Content map_content(const std::string& path, const std::string& member) {
  const std::string name = path == "-" ? "standard input" : path;
  if (path != "-" && member.empty()) {
    const Bytes start = read_start(path, signature_bytes);
    if (is_parquet(as_text(start))) return {.name = name, .bytes = start, .is_parquet = true};
  }
  const LineWatch watch(name);
  return {name, path == "-" ? map_standard_input(watch) : map_file(path, watch), member};
}

Content unpacked(Content content, const std::string& encoding) {
  if (content.is_parquet) return content;
  // A file can hold itself.
  constexpr int most_layers = 5;
  for (int layers = 0; unwrap(content);) {
    if (++layers <= most_layers) continue;
    fail<InputError>("{}: it is packed over {} times; unpack it", content.name, most_layers);
  }
  const Signature signature = signature_of(as_text(content.bytes));
  if (!content.member.empty() && signature != Signature::zip) {
    fail<InputError>("{}: this is no archive, so it has no member {}; leave that out", content.name,
                     excerpt(content.member));
  }
  if (signature == Signature::plain && !encoding.empty())
    content.bytes = to_utf8(content, encoding);
  return content;
}

}  // namespace

bool is_plain_text(const Bytes& file) {
  return signature_of(as_text(file)) == Signature::plain && !has_mtx_banner(as_text(file));
}

InputParts load_input(const std::string& path, const ReadOptions& options) {
  std::vector<std::string> names = options.parts;
  names.insert(names.begin(), path);
  if (std::ranges::count(names, "-") > 1) {
    fail<InputError>("standard input can be read only once; give - once");
  }
  InputParts parts;
  for (const std::string& name : names) {
    const InputPaths input = resolve_input(name);
    for (const std::string& file : input.files) parts.push_back(map_content(file, input.member));
  }
  // A partition without rows is written as an empty text, but in no other format as an empty file.
  const bool may_be_empty = std::ranges::all_of(parts, is_plain_text, &Content::bytes) &&
                            std::ranges::none_of(parts, &Content::is_parquet);
  for (Content& part : parts) {
    if (part.bytes.size() == 0 && !may_be_empty) refuse_foreign(part.name, {});
    part = unpacked(std::move(part), options.encoding);
  }
  const auto is_empty = [](const Content& part) { return part.bytes.size() == 0; };
  if (std::ranges::all_of(parts, is_empty)) refuse_foreign(parts.front().name, {});
  std::erase_if(parts, is_empty);
  return parts;
}

Content load_part(const std::string& path, const std::string& member, const std::string& encoding) {
  return unpacked(map_content(path, member), encoding);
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
