// Times Gloo's all-reduces as tcp_allreduce.cpp times ours. The ranks meet through a folder.

#include <gloo/allreduce.h>
#include <gloo/math.h>
#include <gloo/rendezvous/context.h>
#include <gloo/rendezvous/file_store.h>
#include <gloo/transport/tcp/device.h>

#include "bench/baselines/timed_sums.h"

namespace firstk {
namespace {

void run(std::span<const std::string> arguments) {
  if (arguments.size() < 7) {
    throw std::runtime_error(
        "usage: firstk_gloo_allreduce RANK RANKS ADDRESS FOLDER ring|bcube SAMPLES BYTES...");
  }
  const Summand summand{std::stoul(arguments[0]), std::stoul(arguments[1])};
  auto device = gloo::transport::tcp::CreateDevice(arguments[2].c_str());
  gloo::rendezvous::FileStore store(arguments[3]);
  const auto context = std::make_shared<gloo::rendezvous::Context>(static_cast<int>(summand.rank),
                                                                   static_cast<int>(summand.ranks));
  context->connectFullMesh(store, device);

  using Algorithm = gloo::AllreduceOptions::Algorithm;
  void (*add)(void*, const void*, const void*, std::size_t) = gloo::sum<double>;
  time_sums(summand, std::stoul(arguments[5]), arguments.subspan(6), [&](const Buffer& buffer) {
    gloo::AllreduceOptions options(context);
    options.setAlgorithm(arguments[4] == "ring" ? Algorithm::RING : Algorithm::BCUBE);
    options.setOutput(buffer.as<double>().data(), buffer.as<double>().size());
    options.setReduceFunction(add);
    gloo::allreduce(options);
  });
}

}  // namespace
}  // namespace firstk

int main(int argc, char** argv) { return firstk::run_program(argc, argv, firstk::run); }
