// The plain MPI way to compute y = A^rounds x: every rank keeps a band of A's rows, and a round is
// a broadcast, a gemv and a gather. Prints the seconds that the rounds took.

#include <cblas.h>
#include <mpi.h>

#include <cstddef>
#include <cstdio>
#include <exception>
#include <fstream>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

constexpr int warm_up_rounds = 10;

std::streamsize bytes_of(std::size_t count) {
  return static_cast<std::streamsize>(count * sizeof(double));
}

// A .npy file ends with its values, so counting from the end avoids parsing the header.
std::vector<double> read_values(const std::string& path, std::size_t from_end, std::size_t count) {
  std::vector<double> values(count);
  std::ifstream file(path, std::ios::binary);
  file.seekg(-bytes_of(from_end), std::ios::end);
  file.read(reinterpret_cast<char*>(values.data()), bytes_of(count));
  if (!file) throw std::runtime_error("cannot read " + path);
  return values;
}

void write_values(const std::string& path, const std::vector<double>& values) {
  std::ofstream file(path, std::ios::binary);
  file.write(reinterpret_cast<const char*>(values.data()), bytes_of(values.size()));
  if (!file.flush()) throw std::runtime_error("cannot write " + path);
}

void run(const std::vector<std::string>& arguments) {
  if (arguments.size() != 5) {
    throw std::runtime_error("usage: firstk_mpi_rounds SIZE ROUNDS A.npy X.npy Y.raw");
  }
  const int size = std::stoi(arguments[0]);
  const int rounds = std::stoi(arguments[1]);
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);

  std::vector<int> firsts;
  std::vector<int> heights;
  for (int band = 0, first = 0; band < ranks; ++band) {
    firsts.push_back(first);
    heights.push_back((size - first) / (ranks - band));
    first += heights.back();
  }
  const int height = heights[rank];
  const auto cols = static_cast<std::size_t>(size);
  const auto a = read_values(arguments[2], (size - firsts[rank]) * cols, height * cols);
  const auto start_x = read_values(arguments[3], cols, cols);

  std::vector<double> part(height);
  const auto power = [&](int count) {
    std::vector<double> x = start_x;
    for (int round = 0; round < count; ++round) {
      MPI_Bcast(x.data(), size, MPI_DOUBLE, 0, MPI_COMM_WORLD);
      cblas_dgemv(CblasRowMajor, CblasNoTrans, height, size, 1, a.data(), size, x.data(), 1, 0,
                  part.data(), 1);
      MPI_Gatherv(part.data(), height, MPI_DOUBLE, x.data(), heights.data(), firsts.data(),
                  MPI_DOUBLE, 0, MPI_COMM_WORLD);
    }
    return x;
  };

  power(warm_up_rounds);
  MPI_Barrier(MPI_COMM_WORLD);
  const double start = MPI_Wtime();
  const std::vector<double> y = power(rounds);
  const double seconds = MPI_Wtime() - start;
  if (rank == 0) {
    write_values(arguments[4], y);
    std::printf("%.9f\n", seconds);
  }
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  openblas_set_num_threads(1);
  try {
    run({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  MPI_Finalize();
}
