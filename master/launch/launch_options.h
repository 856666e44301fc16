#pragma once

#include <optional>
#include <string_view>

#include "firstk/options.h"

namespace firstk {

inline constexpr std::string_view slurm_engine = "slurm";
inline constexpr std::string_view mpi_engine = "mpi";

inline constexpr std::string_view command_placeholder = "{command}";
inline constexpr std::string_view address_placeholder = "{address}";
inline constexpr std::string_view id_placeholder = "{id}";

/// Whether `launch` is a command for each worker, rather than empty or an engine's name.
inline bool is_template(std::string_view launch) {
  return !launch.empty() && launch != slurm_engine && launch != mpi_engine;
}

/// Checks `launch` and `advertise`. Throws InputError.
void check_launch(const ClusterOptions& options);

/// The tasks of the Slurm allocation that a launched job runs in.
std::optional<int> allocated_tasks(const ClusterOptions& options);

/// The cores of each task, where srun or mpirun starts the workers.
std::optional<int> cores_per_task(const ClusterOptions& options);

}  // namespace firstk
