// One rank of an all-reduce over TCP. Reads the key, prints its port, reads the ports of all ranks,
// and then prints its times.

#include <iostream>
#include <sstream>

#include "bench/baselines/summing_node.h"
#include "bench/baselines/timed_sums.h"
#include "lib/net/network.h"

namespace firstk {
namespace {

constexpr Seconds longest_sum = 30;

std::vector<std::string> split_at_commas(const std::string& text) {
  std::vector<std::string> words;
  std::istringstream list(text);
  for (std::string word; std::getline(list, word, ',');) words.push_back(word);
  return words;
}

void run(std::span<const std::string> arguments) {
  std::string key;
  if (arguments.size() < 6 || !(std::cin >> key)) {
    throw std::runtime_error(
        "usage: firstk_tcp_allreduce RANK HOST,HOST... METHOD GROUP_SIZE SAMPLES BYTES...");
  }
  const std::size_t rank = std::stoul(arguments[0]);
  const std::vector<std::string> hosts = split_at_commas(arguments[1]);
  const std::unique_ptr<Network> network = Network::create();
  SummingNode node(*network, key, find_allreduce(arguments[2]),
                   form_groups(hosts, std::stoul(arguments[3])), rank);
  network->attach(node, key);
  std::cout << network->listen({hosts.at(rank), 0}).port << '\n' << std::flush;
  for (WorkerId id = 0; id < hosts.size(); ++id) {
    Peer peer{id, hosts[id]};
    if (!(std::cin >> peer.port)) throw std::runtime_error("a port is missing");
    node.links.introduce(peer);
  }

  time_sums({rank, hosts.size()}, std::stoul(arguments[4]), arguments.subspan(5),
            [&](const Buffer& values) {
              const Time deadline = steady_time() + longest_sum;
              node.all_reduce.start(values);
              while (!node.all_reduce.done()) {
                const Time now = steady_time();
                if (now > deadline) throw std::runtime_error("a sum did not end");
                network->wait(node.on_time(now));
              }
            });
}

}  // namespace
}  // namespace firstk

int main(int argc, char** argv) { return firstk::run_program(argc, argv, firstk::run); }
