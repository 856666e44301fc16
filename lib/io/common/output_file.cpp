#include "lib/io/common/output_file.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

#include <cerrno>
#include <filesystem>

#include "lib/base/fail.h"
#include "lib/io/common/staged_file.h"
#include "lib/io/common/text.h"

namespace firstk {
namespace {

namespace fs = std::filesystem;

std::string_view remedy_for(int code) {
  switch (code) {
    case ENOENT:
    case ENOTDIR:
      return "check that its folder exists";
    case EISDIR:
      return "name a file";
    case EACCES:
    case EPERM:
      return "check the permissions of the file and its folder";
    case ENAMETOOLONG:
      return "choose a shorter name";
    case ENOSPC:
    case EDQUOT:
      return "free some space or write to another disk";
    case EPIPE:
      return "keep the reader running to the end";
    default:
      return "write somewhere else";
  }
}

template <class Exception>
[[noreturn]] void cannot_write(const std::string& path, int code) {
  fail<Exception>("cannot write {}: {}; {}", path, describe_errno(code), remedy_for(code));
}

// The number in a path such as /dev/fd/1.
std::optional<int> descriptor_named_by(const fs::path& path) {
  std::error_code ignored;
  if (!fs::equivalent(path.parent_path(), "/proc/self/fd", ignored)) return std::nullopt;
  return parse_integer<int>(path.filename().native());
}

// Unlike fs::canonical, this reaches a target that does not exist yet and stops at a descriptor.
fs::path follow_links(fs::path path) {
  constexpr int max_links = 40;
  for (int links = 0; links <= max_links; ++links) {
    if (descriptor_named_by(path) || !fs::is_symlink(path)) return path;
    path = path.parent_path() / fs::read_symlink(path);
  }
  throw std::system_error(ELOOP, std::generic_category());
}

// A duplicate keeps the position and the append mode that the shell gave; opening anew would not.
Descriptor duplicate(const std::string& name, int number) {
  Descriptor copy(fcntl(number, F_DUPFD_CLOEXEC, 0));
  if (!copy) cannot_write<InputError>(name, errno);
  if ((fcntl(number, F_GETFL) & O_ACCMODE) == O_RDONLY) cannot_write<InputError>(name, EBADF);
  return copy;
}

void write_all(int file, std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(file, bytes.data(), bytes.size());
    if (count > 0) {
      bytes = bytes.subspan(static_cast<std::size_t>(count));
    } else if (count < 0 && errno == EAGAIN) {  // An inherited pipe may be non-blocking.
      pollfd writable{.fd = file, .events = POLLOUT};
      poll(&writable, 1, -1);
    } else if (count == 0 || errno != EINTR) {
      throw std::system_error(count == 0 ? ENOSPC : errno, std::generic_category());
    }
  }
}

}  // namespace

OutputFile::OutputFile(const std::string& path, bool is_private) : path_(path) {
  if (path.empty()) fail<InputError>("the path of an output is empty; name a file");
  try {
    const fs::path target = follow_links(path);
    if (const std::optional<int> number = descriptor_named_by(target)) {
      stream_ = duplicate(path, *number);
    } else if (!target.has_filename() || fs::is_directory(path)) {
      cannot_write<InputError>(path, EISDIR);
    } else if (fs::is_other(path)) {
      stream_ = Descriptor(open(path.c_str(), O_WRONLY | O_CLOEXEC | O_NOCTTY));
      if (!stream_) cannot_write<InputError>(path, errno);
    } else {
      staged_ = std::make_unique<StagedFile>(target, is_private);
    }
  } catch (const std::system_error& error) {
    cannot_write<InputError>(path, error.code().value());
  }
}

OutputFile::OutputFile(std::string name, Descriptor stream)
    : path_(std::move(name)), stream_(std::move(stream)) {}

OutputFile OutputFile::standard_output() {
  const std::string name = "standard output";
  return {name, duplicate(name, STDOUT_FILENO)};
}

OutputFile::OutputFile(OutputFile&& other) noexcept = default;
OutputFile& OutputFile::operator=(OutputFile&& other) noexcept = default;
OutputFile::~OutputFile() = default;

void OutputFile::write(std::span<const std::byte> bytes) {
  require_open();
  try {
    if (staged_) staged_->reserve(bytes.size());
    write_all(staged_ ? staged_->descriptor() : stream_.get(), bytes);
  } catch (const std::system_error& error) {
    abandon(error.code().value());
  }
}

void OutputFile::write(std::string_view text) { write(std::as_bytes(std::span(text))); }

void OutputFile::commit() {
  require_open();
  try {
    if (staged_) staged_->publish();
  } catch (const std::system_error& error) {
    abandon(error.code().value());
  }
  release();
}

std::optional<std::uint64_t> OutputFile::free_space() const {
  return staged_ ? staged_->free_space() : std::nullopt;
}

void OutputFile::require_open() const {
  if (!staged_ && !stream_) fail<RunError>("cannot write {}: it is already closed", path_);
}

void OutputFile::release() {
  staged_.reset();
  stream_ = Descriptor();
}

void OutputFile::abandon(int code) {
  release();
  cannot_write<RunError>(path_, code);
}

}  // namespace firstk
