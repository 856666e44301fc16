#include "tests/support/packing.h"

#include <archive.h>
#include <archive_entry.h>

#include <cstdint>
#include <stdexcept>

namespace firstk::test {
namespace {

std::string pack(const std::string& filter, const std::string& format, const Members& members) {
  std::string packed;
  const auto append = [](archive* /*writer*/, void* text, const void* bytes, std::size_t size) {
    static_cast<std::string*>(text)->append(static_cast<const char*>(bytes), size);
    return static_cast<la_ssize_t>(size);
  };
  archive* writer = archive_write_new();
  if (!filter.empty()) archive_write_add_filter_by_name(writer, filter.c_str());
  archive_write_set_format_by_name(writer, format.c_str());
  archive_write_set_options(writer, "gzip:!timestamp");
  archive_write_set_bytes_per_block(writer, 0);
  archive_write_open(writer, &packed, nullptr, append, nullptr);
  for (const auto& [name, content] : members) {
    archive_entry* entry = archive_entry_new();
    archive_entry_set_pathname(entry, name.c_str());
    archive_entry_set_mode(entry, AE_IFREG | 0644);
    archive_entry_set_size(entry, std::ssize(content));
    archive_write_header(writer, entry);
    archive_write_data(writer, content.data(), content.size());
    archive_entry_free(entry);
  }
  if (archive_write_free(writer) != ARCHIVE_OK)
    throw std::runtime_error("cannot pack " + filter + format);
  return packed;
}

std::string indices(const std::vector<int>& items) {
  return npy_of("<i4", std::to_string(items.size()) + ",", items);
}

}  // namespace

std::string compressed(const std::string& filter, std::string_view content) {
  return pack(filter, "raw", {{"data", std::string(content)}});
}

std::string archived(const std::string& format, const Members& members) {
  return pack("", format, members);
}

Members sparse_members(const std::string& format, const std::vector<int>& first,
                       const std::vector<int>& second) {
  const bool coo = format == "coo";
  return {{"format.npy", npy_of("|S3", "", std::vector(format.begin(), format.end()))},
          {"shape.npy", npy_of<std::int64_t>("<i8", "2,", {2, 3})},
          {"data.npy", npy_of<double>("<f8", "3,", {1, 2, 4})},
          {coo ? "row.npy" : "indptr.npy", indices(first)},
          {coo ? "col.npy" : "indices.npy", indices(second)}};
}

}  // namespace firstk::test
