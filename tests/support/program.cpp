#include "tests/support/program.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <stdexcept>

#include "lib/io/matrix_file.h"
#include "tests/support/paths.h"

namespace firstk::test {

Program::Program(std::vector<std::string> arguments, std::map<std::string, std::string> environment,
                 const std::vector<std::string>& command) {
  const std::string errors = folder_.path("errors");
  if (mkfifo(errors.c_str(), 0600) != 0) throw std::runtime_error("cannot make a pipe");
  pipe_ = open(errors.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  if (command.empty()) arguments.insert(arguments.begin(), firstk_program());
  arguments.insert(arguments.begin(), command.begin(), command.end());
  environment.try_emplace("FIRSTK_SECRET", "");
  const ChildProcess::Launch launch{arguments, environment, folder_.path("output"), errors};
  process_ = std::make_unique<ChildProcess>(launch);
}

Program::~Program() { close(pipe_); }

std::string Program::await(std::string_view text) {
  while (true) {
    const std::size_t found = errors_.find(text, searched_);
    const std::size_t end = found == std::string::npos ? found : errors_.find('\n', found);
    if (end != std::string::npos) {
      searched_ = end;
      return errors_.substr(found + text.size(), end - found - text.size());
    }
    if (!read_more())
      throw std::runtime_error("it never said '" + std::string(text) + "': " + errors_);
  }
}

std::string Program::await_address() {
  const std::string rest = await("listening on ");
  return rest.substr(0, rest.find(' '));
}

std::vector<pid_t> Program::await_workers(std::size_t count) {
  std::vector<pid_t> pids(count);
  for (pid_t& each : pids) each = std::stoi(await("(pid "));
  return pids;
}

int Program::finish() {
  while (read_more()) {
  }
  return process_->wait();
}

bool Program::read_more() {
  constexpr int patience_in_ms = 120'000;
  pollfd readable{pipe_, POLLIN, 0};
  if (poll(&readable, 1, patience_in_ms) == 0) throw std::runtime_error("it hangs: " + errors_);
  std::array<char, 4096> buffer{};
  const ssize_t count = read(pipe_, buffer.data(), buffer.size());
  if (count > 0) errors_.append(buffer.data(), static_cast<std::size_t>(count));
  return count != 0;
}

ReservedPort::ReservedPort(bool listening)
    : socket_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  const int yes = 1;
  setsockopt(socket_, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof(yes));
  sockaddr_in address{AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof(address);
  if (bind(socket_, generic, size) != 0 || getsockname(socket_, generic, &size) != 0 ||
      (listening && listen(socket_, 1) != 0)) {
    throw std::runtime_error("cannot reserve a port");
  }
  address_ = "127.0.0.1:" + std::to_string(ntohs(address.sin_port));
}

ReservedPort::~ReservedPort() { close(socket_); }

std::string save(const std::string& path, const Block& matrix, bool one_dimensional) {
  OutputFile file(path);
  write_matrix(file, format_of_output(path), matrix, one_dimensional);
  file.commit();
  return path;
}

Block load(const std::string& path) { return open_matrix(path).load()->read_all(); }

}  // namespace firstk::test
