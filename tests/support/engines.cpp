#include "tests/support/engines.h"

#include <cstdlib>

#include "lib/base/child_process.h"

namespace firstk::test {

std::string reason_to_skip(const std::string& launch) {
  // Finding srun is not enough: it could be that of a real cluster.
  if (launch == "slurm" && std::getenv("FIRSTK_TEST_SLURM") == nullptr) {
    return "run this test under scripts/slurm";
  }
  if (launch == "mpi" &&
      ChildProcess({{"sh", "-c", "mpirun --version 2>&1 | grep 'Open MPI'"}}).wait() != 0) {
    return "install openmpi-bin to run this test";
  }
  return {};
}

std::map<std::string, std::string> engine_environment() {
  return {{"OMPI_MCA_plm", "isolated"},
          {"OMPI_MCA_oob_tcp_if_include", "lo"},
          {"OMPI_ALLOW_RUN_AS_ROOT", "1"},
          {"OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"},
          // Without its graphics plug-ins, hwloc does not go looking for displays.
          {"HWLOC_COMPONENTS", "-gl,-opencl"}};
}

}  // namespace firstk::test
