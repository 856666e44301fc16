// Times MPI_Allreduce as tcp_allreduce.cpp times ours.

#include <mpi.h>

#include "bench/baselines/timed_sums.h"

namespace firstk {
namespace {

void run(std::span<const std::string> arguments) {
  if (arguments.size() < 2)
    throw std::runtime_error("usage: firstk_mpi_allreduce SAMPLES BYTES...");
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  time_sums({static_cast<std::size_t>(rank), static_cast<std::size_t>(ranks)},
            std::stoul(arguments[0]), arguments.subspan(1), [](const Buffer& values) {
              MPI_Allreduce(MPI_IN_PLACE, values.data(),
                            static_cast<int>(values.as<double>().size()), MPI_DOUBLE, MPI_SUM,
                            MPI_COMM_WORLD);
            });
}

}  // namespace
}  // namespace firstk

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  if (firstk::run_program(argc, argv, firstk::run) != 0) MPI_Abort(MPI_COMM_WORLD, 1);
  MPI_Finalize();
}
