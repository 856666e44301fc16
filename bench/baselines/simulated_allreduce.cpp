// Prints the simulated seconds of one all-reduce for each size. Only the links take time.

#include <deque>
#include <iostream>
#include <set>

#include "bench/baselines/summing_node.h"
#include "bench/baselines/timed_sums.h"
#include "bench/simulator/mesh.h"

namespace firstk {
namespace {

constexpr LinkModel inside_host{.latency = 5e-6, .jitter = 0, .bytes_per_second = 1e10};

struct Layout {
  std::size_t workers = 0;
  std::size_t per_host = 0;
  std::size_t group_size = 0;
};

class SimulatedTeam {
 public:
  SimulatedTeam(Layout layout, LinkModel link, const AllReduceMethod& method)
      : mesh_(events_, link, 0, inside_host) {
    std::vector<std::string> hosts(layout.workers);
    for (std::size_t rank = 0; rank < hosts.size(); ++rank) {
      hosts[rank] = std::to_string(rank / layout.per_host);
    }
    const std::vector<std::size_t> groups = form_groups(hosts, layout.group_size);
    std::vector<Peer> peers;
    for (std::size_t rank = 0; rank < hosts.size(); ++rank) {
      Mesh::Station& station = mesh_.add([this, rank] { deliver(rank); }, rank / layout.per_host);
      stations_.push_back(&station);
      nodes_.emplace_back(station, "key", method, groups, rank);
      peers.push_back({static_cast<WorkerId>(rank), hosts[rank], station.open_port(0, "").port});
    }
    // Links are dialled when first used, and their handshakes are no part of a sum. So each rank
    // first sends an empty segment of no operation along every link that it may need.
    for (std::size_t rank = 0; rank < hosts.size(); ++rank) {
      std::set<std::size_t> callees;
      for (const AllReduceStep& step : method.steps({groups, rank, 2 * hosts.size()})) {
        for (const Transfer& out : step.sends) callees.insert(out.rank);
      }
      for (const std::size_t callee : callees) {
        nodes_[rank].links.introduce(peers[callee]);
        nodes_[rank].channel.send(peers[callee].id, Segment{});
      }
    }
    const Time all_open = 100 * std::max(link.latency, 1e-3);
    while (events_.run_next(all_open)) {
    }
  }

  /// From a common start until the last rank has the sum.
  Seconds time_sum(std::size_t bytes) {
    const Time start = events_.now();
    std::vector<Buffer> vectors;
    for (SummingNode& node : nodes_) {
      const Summand summand{vectors.size(), nodes_.size()};
      summand.fill(vectors.emplace_back(bytes));
      node.all_reduce.start(vectors.back());
    }
    for (const SummingNode& node : nodes_) {
      while (!node.all_reduce.done()) {
        if (!events_.run_next(never)) throw std::runtime_error("a sum did not end");
      }
    }
    for (const Buffer& vector : vectors) Summand{0, nodes_.size()}.check_sum(vector);
    return events_.now() - start;
  }

 private:
  void deliver(std::size_t rank) { stations_[rank]->deliver(nodes_[rank]); }

  EventQueue events_;
  Mesh mesh_;
  std::vector<Mesh::Station*> stations_;
  std::deque<SummingNode> nodes_;
};

void run(std::span<const std::string> arguments) {
  if (arguments.size() < 7) {
    throw std::runtime_error(
        "usage: firstk_simulated_allreduce WORKERS PER_HOST LATENCY BYTES_PER_SECOND METHOD "
        "GROUP_SIZE BYTES...");
  }
  SimulatedTeam team({std::stoul(arguments[0]), std::stoul(arguments[1]), std::stoul(arguments[5])},
                     {std::stod(arguments[2]), 0, std::stod(arguments[3])},
                     find_allreduce(arguments[4]));
  for (const std::string& size : arguments.subspan(6)) {
    std::cout << team.time_sum(std::stoul(size)) << '\n';
  }
}

}  // namespace
}  // namespace firstk

int main(int argc, char** argv) { return firstk::run_program(argc, argv, firstk::run); }
