#include "tests/support/namespaces.h"

#include <fmt/format.h>
#include <net/if.h>

#include <cstdlib>
#include <filesystem>
#include <stdexcept>

namespace firstk::test {
namespace {

// Names the network that the test was started in, which must be left alone.
constexpr const char* outer_network_variable = "FIRSTK_TEST_OUTER_NETWORK";

const std::vector<std::string> plain_shell{"sh", "-ec"};

// An ordinary user's PATH may lack ip and tc.
std::string with_tools(const std::string& script) {
  return "PATH=$PATH:/usr/sbin:/sbin; " + script;
}

void run(const std::vector<std::string>& shell, const std::string& script) {
  Program program({with_tools(script)}, {}, shell);
  if (program.finish() != 0) throw std::runtime_error(script + ": " + program.errors());
}

void run_on(const Machine& machine, const std::string& script) {
  std::vector<std::string> shell = machine.command("sh");
  shell.emplace_back("-ec");
  run(shell, script);
}

}  // namespace

void in_own_network(const std::function<void()>& body) {
  const std::string network = std::filesystem::read_symlink("/proc/self/ns/net");
  if (const char* outer = std::getenv(outer_network_variable); outer && outer != network) {
    run(plain_shell, "ip link set dev lo up");
    return body();
  }

  try {
    run({"unshare", "--map-root-user", "--net", "sh", "-ec"},
        "ip link add name near type veth peer name far; tc qdisc add dev near root blackhole");
  } catch (const std::runtime_error& error) {
    GTEST_SKIP() << "this test needs iproute2 and the right to make network namespaces: "
                 << error.what();
  }
  const testing::TestInfo& test = *testing::UnitTest::GetInstance()->current_test_info();
  Program inner(
      {fmt::format("--gtest_filter={}.{}", test.test_suite_name(), test.name())},
      {{outer_network_variable, network}},
      {"unshare", "--map-root-user", "--net", std::filesystem::read_symlink("/proc/self/exe")});
  EXPECT_EQ(inner.finish(), 0) << inner.output() << inner.errors();
  EXPECT_NE(inner.output().find("[  PASSED  ] 1 test."), std::string::npos);
}

Machine::Machine(int number) : Machine(number, fmt::format("10.0.{}", number), 2) {
  run(plain_shell, fmt::format("ip address add {}/24 dev {}", gateway(), device_));
}

Machine::Machine(int number, int megabits) : Machine(number, "10.1.0", number + 1) {
  if (if_nametoindex("switch") == 0) {
    run(plain_shell,
        fmt::format("ip link add name switch up type bridge; ip address add {}/24 dev switch",
                    gateway()));
  }
  const std::string limit = fmt::format("root tbf rate {}mbit burst 16000 latency 100ms", megabits);
  run(plain_shell,
      fmt::format("ip link set dev {0} master switch; tc qdisc add dev {0} {1}", device_, limit));
  run_on(*this, "tc qdisc add dev uplink " + limit);
}

Machine::Machine(int number, std::string subnet, int last_byte)
    : device_(fmt::format("machine{}", number)),
      subnet_(std::move(subnet)),
      address_(fmt::format("{}.{}", subnet_, last_byte)),
      holder_({"echo ready >&2; exec sleep infinity"}, {}, {"unshare", "--net", "sh", "-c"}) {
  holder_.await("ready");
  run(plain_shell, fmt::format("ip link add name {0} type veth peer name uplink netns {1}; "
                               "ip link set dev {0} up",
                               device_, holder_.pid()));
  run_on(*this, fmt::format("ip address add {}/24 dev uplink; ip link set dev uplink up; "
                            "ip link set dev lo up",
                            address_));
}

std::vector<std::string> Machine::command(const std::string& program) const {
  return {"nsenter", "--net", "--target", std::to_string(holder_.pid()), program};
}

void Machine::cut_off() const {
  run_on(*this, "tc qdisc replace dev uplink root blackhole");
  run(plain_shell, fmt::format("tc qdisc replace dev {} root blackhole", device_));
}

}  // namespace firstk::test
