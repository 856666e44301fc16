#include "lib/io/common/input_file.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>

#include "lib/base/descriptor.h"
#include "lib/base/fail.h"
#include "lib/base/file_mapping.h"
#include "lib/io/numpy/npy.h"
#include "lib/io/supplier/urls.h"

namespace firstk {
namespace {

[[noreturn]] void cannot_read(const std::string& path, int code) {
  std::string_view remedy;
  if (code == ENOENT || code == ENOTDIR) remedy = "; check the path";
  if (code == EISDIR) remedy = "; name a file";
  if (code == EACCES) remedy = "; check the permissions of the file and its folders";
  fail<InputError>("cannot read {}: {}{}", path, describe_errno(code), remedy);
}

Bytes read_stream(const std::string& path, int file, const ByteSink::Watch& watch) {
  ByteSink sink(watch);
  std::string piece(ByteSink::piece_bytes, 0);
  while (const ssize_t count = read(file, piece.data(), piece.size())) {
    if (count < 0 && errno != EINTR) cannot_read(path, errno);
    if (count > 0) sink.append({piece.data(), static_cast<std::size_t>(count)});
  }
  return std::move(sink).finish();
}

Bytes map_open_file(const std::string& path, int file, const ByteSink::Watch& watch) {
  struct stat status{};
  if (fstat(file, &status) != 0) cannot_read(path, errno);
  if (S_ISDIR(status.st_mode)) cannot_read(path, EISDIR);
  // Files in /proc have content although their size is zero. Standard input may be partly read.
  if (!S_ISREG(status.st_mode) || status.st_size == 0 || lseek(file, 0, SEEK_CUR) != 0) {
    return read_stream(path, file, watch);
  }

  bool watched = false;
  const Bytes content = map_input(path, file, status, npy_magic, [&] {
    watched = true;
    return read_stream(path, file, watch);
  });
  // Large pieces, since each costs a page fault.
  constexpr std::size_t piece_bytes = std::size_t{1} << 22U;
  for (std::size_t at = 0; watch && !watched && at < content.size(); at += piece_bytes) {
    watch(as_text(content).substr(at, piece_bytes));
  }
  return content;
}

}  // namespace

void require_readable(const std::string& path) {
  if (!is_url(path) && access(path.c_str(), R_OK) != 0) cannot_read(path, errno);
}

Bytes map_file(const std::string& path, const ByteSink::Watch& watch) {
  if (path.empty()) fail<InputError>("the path of an input is empty; name a file");
  if (is_url(path)) return read_url(path, 0, UINT64_MAX, watch);
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY));
  if (!file) cannot_read(path, errno);
  return map_open_file(path, file.get(), watch);
}

// Opening a named pipe and closing it again would end its writer.
Bytes read_start(const std::string& path, std::size_t bytes) {
  if (is_url(path)) return read_url(path, 0, bytes);
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return {};
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  const Buffer start(bytes);
  const ssize_t count = pread(file.get(), start.data(), bytes, 0);
  return start.bytes().slice(0, count > 0 ? static_cast<std::size_t>(count) : 0);
}

Bytes map_standard_input(const ByteSink::Watch& watch) {
  return map_open_file("standard input", STDIN_FILENO, watch);
}

}  // namespace firstk
