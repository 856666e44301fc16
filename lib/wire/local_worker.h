#pragma once

namespace firstk {

/// The environment variable in which a master tells a worker that it starts which id to ask for.
inline constexpr const char* worker_id_variable = "FIRSTK_WORKER_ID";

/// Set for workers that a master launches, which end with it rather than dial again.
inline constexpr const char* no_redial_variable = "FIRSTK_NO_REDIAL";

/// Set for the workers that a master starts. It stands for WorkerOptions::allow_python.
inline constexpr const char* allow_python_variable = "FIRSTK_ALLOW_PYTHON";

}  // namespace firstk
