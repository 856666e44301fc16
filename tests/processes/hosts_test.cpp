#include <fmt/format.h>

#include "tests/support/errors.h"
#include "tests/support/matmul_files.h"
#include "tests/support/namespaces.h"
#include "tests/support/paths.h"

namespace firstk::test {
namespace {

class Hosts : public MatmulFiles {
 protected:
  /// Runs firstk after `prefix` as node0, with these lines for its /etc/hosts, and after `script`.
  std::vector<std::string> as_node0(std::vector<std::string> prefix, std::string_view hosts,
                                    std::string_view script = "true") {
    prefix.insert(
        prefix.end(),
        {"--mount", "--uts", "sh", "-ec",
         fmt::format(
             R"(PATH=$PATH:/usr/sbin:/sbin; hostname node0; mount --bind "$0" /etc/hosts; {}; exec "$@")",
             script),
         folder.write("hosts", hosts), firstk_program()});
    return prefix;
  }

  const std::map<std::string, std::string> secret{{"FIRSTK_SECRET", "the right long secret"}};
};

TEST_F(Hosts, AMastersOwnNameServesOtherMachinesEvenIfItMapsToLoopback) {
  in_own_network([&] {
    const Machine machine(1);
    Program master(matmul({"--listen", "node0:7070", "--workers", "1"}), secret,
                   as_node0({"unshare"}, "127.0.1.1 node0\n"));
    ASSERT_EQ(master.await_address(), "0.0.0.0:7070");
    const Program worker({"worker", machine.gateway() + ":7070"}, secret,
                         machine.command(firstk_program()));
    ASSERT_EQ(master.finish(), 0) << master.errors();
    EXPECT_TRUE(product_is_right());
  });
}

TEST_F(Hosts, ANameThatStaysOnLoopbackSaysSo) {
  in_own_network([&] {
    const Machine machine(1);
    const std::vector<std::string> command = as_node0({"unshare"}, "127.0.1.1 node0 alias\n");
    Program without_secret(matmul({"--listen", "node0:0"}), {{"HOME", folder.root()}}, command);
    EXPECT_TRUE(
        contains(without_secret.await("node0 is 127.0.1.1"), {"other machines", "0.0.0.0"}));
    Program other_name(matmul({"--listen", "alias:0"}), secret, command);
    EXPECT_TRUE(contains(other_name.await("alias is 127.0.1.1"), {"other machines", "0.0.0.0"}));
  });
}

TEST_F(Hosts, AWorkerGetsPastASilentAddress) {
  in_own_network([&] {
    const Machine machine(1);
    Program master(matmul({"--listen", "0.0.0.0:7070", "--workers", "1"}), secret);
    master.await_address();
    // The resolver puts first the address that is most like the worker's own, 10.0.1.2.
    Program worker({"worker", "master:7070", "--timeout", "5"}, secret,
                   as_node0(machine.command("unshare"), "10.0.1.3 master\n10.0.1.1 master\n",
                            "export RESOLV_MULTI=on; ip neighbour add 10.0.1.3 lladdr "
                            "02:00:00:00:00:03 dev uplink"));
    ASSERT_EQ(worker.finish(), 0) << worker.errors();
    EXPECT_EQ(master.finish(), 0) << master.errors();
  });
}

TEST_F(Hosts, TooFewDescriptorsAreNamedBeforeAnyWorkerStarts) {
  Program master(matmul({"--workers", "40"}), {},
                 {"sh", "-c", R"(ulimit -n 40; exec "$0" "$@")", firstk_program()});
  EXPECT_EQ(master.finish(), 1);
  EXPECT_TRUE(contains(master.errors(), {"--workers 40", "limit is 40", "ulimit -n"}));
}

}  // namespace
}  // namespace firstk::test
