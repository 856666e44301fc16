#include "lib/io/common/archive.h"

#include <archive.h>
#include <archive_entry.h>

#include <clocale>
#include <exception>
#include <filesystem>
#include <optional>

#include "lib/base/fail.h"
#include "lib/io/common/byte_sink.h"
#include "lib/io/common/input_file.h"
#include "lib/io/common/line_watch.h"
#include "lib/io/common/output_file.h"
#include "lib/io/common/signature.h"

namespace firstk {
namespace {

std::string error_of(archive* handle) {
  const char* text = archive_error_string(handle);
  std::string error = text != nullptr ? text : "it ends early";
  while (error.ends_with('\n')) error.pop_back();
  return error;
}

locale_t utf8_locale() {
  static const locale_t locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  return locale;
}

class Reader {
 public:
  Reader(const std::string& name, const Bytes& content) : name_(name) {
    archive* handle = handle_.get();
    const Signature signature = signature_of(as_text(content));
    if (signature == Signature::zip) {
      // Only the directory at its end shows that a zip file is whole.
      archive_read_support_format_zip_seekable(handle);
      kind_ = "zip or .npz archive";
    } else if (signature == Signature::tar) {
      archive_read_support_format_tar(handle);
      kind_ = "tar archive";
      constexpr std::size_t closing_zeros = 1024;
      if (as_text(content).find_last_not_of('\0') + closing_zeros >= content.size()) refuse();
    } else {
      archive_read_support_format_raw(handle);
      archive_read_support_format_empty(handle);
      if (signature == Signature::bzip2) archive_read_support_filter_bzip2(handle);
      if (signature == Signature::xz) archive_read_support_filter_xz(handle);
      if (signature == Signature::zstd) archive_read_support_filter_zstd(handle);
    }
    if (archive_read_open_memory(handle, content.data(), content.size()) != ARCHIVE_OK) refuse();
  }

  /// The name of the next file. A warning is only about how a name is spelled.
  std::optional<std::string> next_file() {
    for (archive_entry* entry = nullptr;;) {
      const int status = archive_read_next_header(handle_.get(), &entry);
      if (status == ARCHIVE_EOF) return std::nullopt;
      if (status != ARCHIVE_OK && status != ARCHIVE_WARN) refuse();
      if (archive_entry_filetype(entry) != AE_IFREG) continue;
      const char* name = archive_entry_pathname(entry);
      return name != nullptr ? name : "?";
    }
  }

  Bytes read_file() {
    ByteSink sink{LineWatch(name_)};
    std::string piece(ByteSink::piece_bytes, 0);
    while (const la_ssize_t count = archive_read_data(handle_.get(), piece.data(), piece.size())) {
      if (count < 0) refuse();
      sink.append({piece.data(), static_cast<std::size_t>(count)});
    }
    return std::move(sink).finish();
  }

  [[nodiscard]] bool has_decompressed(std::size_t bytes) const {
    return archive_filter_count(handle_.get()) > 1 &&
           std::cmp_equal(archive_filter_bytes(handle_.get(), -1), bytes);
  }

  [[noreturn]] void refuse() const {
    // libarchive has no error code for this, and no option that allows a larger window.
    if (error_of(handle_.get()).ends_with("too much memory for decoding")) {
      fail<InputError>("{}: its zstd window is over 128 MB; unpack it with zstd -d --long=31",
                       name_);
    }
    fail<InputError>("{}: the {} is truncated or damaged ({}); copy or download it again", name_,
                     kind_, error_of(handle_.get()));
  }

 private:
  // libarchive spells names in the thread's locale, and gives up on those that it cannot.
  std::unique_ptr<std::remove_pointer_t<locale_t>, locale_t (*)(locale_t)> former_locale_{
      uselocale(utf8_locale()), uselocale};
  const std::string& name_;
  std::string_view kind_ = "compressed data";
  std::unique_ptr<archive, int (*)(archive*)> handle_{archive_read_new(), archive_read_free};
};

}  // namespace

Bytes decompress(const std::string& name, const Bytes& content) {
  Reader reader(name, content);
  Bytes plain = reader.next_file() ? reader.read_file() : Bytes();
  // It stops without a word at bytes that start no stream, such as a stream cut within its header.
  if (!reader.has_decompressed(content.size())) reader.refuse();
  return plain;
}

std::vector<std::string> list_members(const std::string& name, const Bytes& archive) {
  std::vector<std::string> members;
  for (Reader reader(name, archive); std::optional<std::string> member = reader.next_file();) {
    const bool hidden = std::filesystem::path(*member).filename().string().starts_with('.');
    if (!hidden) members.push_back(std::move(*member));
  }
  return members;
}

Bytes extract_member(const std::string& name, const Bytes& archive, const std::string& member) {
  Reader reader(name, archive);
  while (const std::optional<std::string> next = reader.next_file()) {
    if (*next == member) return reader.read_file();
  }
  reader.refuse();
}

void write_zip(OutputFile& file, const std::vector<ZipMember>& members) {
  struct Target {
    OutputFile& file;
    std::exception_ptr failure;
  } target{file};
  const auto put = [](archive* /*zip*/, void* data, const void* bytes,
                      std::size_t size) -> la_ssize_t {
    auto& to = *static_cast<Target*>(data);
    try {
      if (!to.failure) to.file.write({static_cast<const std::byte*>(bytes), size});
    } catch (...) {
      to.failure = std::current_exception();
    }
    return to.failure ? -1 : static_cast<la_ssize_t>(size);
  };
  const std::unique_ptr<archive, int (*)(archive*)> zip(archive_write_new(), archive_write_free);
  const auto check = [&](bool done) {
    if (target.failure) std::rethrow_exception(target.failure);
    if (!done) fail<RunError>("cannot write {}: {}", file.path(), error_of(zip.get()));
  };
  archive_write_set_format_zip(zip.get());
  archive_write_zip_set_compression_store(zip.get());
  archive_write_set_bytes_per_block(zip.get(), 0);
  check(archive_write_open(zip.get(), &target, nullptr, put, nullptr) == ARCHIVE_OK);

  for (const ZipMember& member : members) {
    const std::unique_ptr<archive_entry, void (*)(archive_entry*)> entry(archive_entry_new(),
                                                                         archive_entry_free);
    std::size_t size = 0;
    for (const Bytes& piece : member.pieces) size += piece.size();
    archive_entry_set_pathname(entry.get(), member.name.c_str());
    archive_entry_set_mode(entry.get(), AE_IFREG | 0644);
    archive_entry_set_size(entry.get(), static_cast<la_int64_t>(size));
    check(archive_write_header(zip.get(), entry.get()) == ARCHIVE_OK);
    for (const Bytes& piece : member.pieces) {
      for (std::size_t done = 0; done < piece.size();) {
        const la_ssize_t count =
            archive_write_data(zip.get(), piece.data() + done, piece.size() - done);
        check(count > 0);
        done += static_cast<std::size_t>(count);
      }
    }
  }
  check(archive_write_close(zip.get()) == ARCHIVE_OK);
}

}  // namespace firstk
