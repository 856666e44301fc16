#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <string>
#include <vector>

#include "tests/support/program.h"

namespace firstk::test {

/// Runs the current test again in a process with a network of its own, which has only loopback and
/// goes with that process. `body` is called there. Skips the test where the system forbids that.
void in_own_network(const std::function<void()>& body);

/// A network namespace, with a veth pair to ours. For use inside `in_own_network`.
class Machine {
 public:
  /// Each machine needs another number, from 1 to 255.
  explicit Machine(int number);
  /// This one is on a switch with us and with the others of its kind, behind a link of that rate.
  Machine(int number, int megabits);

  /// Our own address, as this machine reaches it.
  [[nodiscard]] std::string gateway() const { return subnet_ + ".1"; }

  /// The command that runs `program` there.
  [[nodiscard]] std::vector<std::string> command(const std::string& program) const;

  /// Drops all its packets from now on, both ways, and tells neither end.
  void cut_off() const;

 private:
  Machine(int number, std::string subnet, int last_byte);

  std::string device_;
  std::string subnet_;
  std::string address_;
  /// Keeps the namespace alive.
  Program holder_;
};

}  // namespace firstk::test
