#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "lib/base/child_process.h"
#include "lib/matrix/block.h"
#include "tests/support/files.h"

namespace firstk::test {

/// A run of the firstk program, whose standard error can be followed as it is written.
class Program {
 public:
  /// A `command` is run in place of the firstk program.
  explicit Program(std::vector<std::string> arguments,
                   std::map<std::string, std::string> environment = {},
                   const std::vector<std::string>& command = {});
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;
  ~Program();

  [[nodiscard]] pid_t pid() const { return process_->pid(); }

  /// The rest of the next line that holds `text`, after it. Throws where none comes.
  std::string await(std::string_view text);

  /// Of a master with --listen: where it listens.
  std::string await_address();
  /// Of a master with --verbose: the pids of the next workers to join.
  std::vector<pid_t> await_workers(std::size_t count);

  /// Returns the exit status, once the program and all that share its standard error have ended.
  int finish();

  [[nodiscard]] const std::string& errors() const { return errors_; }
  [[nodiscard]] std::string output() const { return read_file(folder_.path("output")); }

 private:
  bool read_more();

  TempFolder folder_;
  int pipe_ = -1;
  std::unique_ptr<ChildProcess> process_;
  std::string errors_;
  std::size_t searched_ = 0;
};

/// A loopback port that is bound until the object goes, so that nothing else takes it. With
/// `listening` it is in use; without, it refuses connections and a master may still listen on it.
class ReservedPort {
 public:
  explicit ReservedPort(bool listening = false);
  ReservedPort(const ReservedPort&) = delete;
  ReservedPort& operator=(const ReservedPort&) = delete;
  ~ReservedPort();

  [[nodiscard]] const std::string& address() const { return address_; }

 private:
  int socket_;
  std::string address_;
};

/// In the format of the extension. Returns the path.
std::string save(const std::string& path, const Block& matrix, bool one_dimensional = false);
Block load(const std::string& path);

}  // namespace firstk::test
