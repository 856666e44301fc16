#pragma once

namespace firstk {

/// The environment variable in which a master tells a worker that it starts which id to ask for.
inline constexpr const char* worker_id_variable = "FIRSTK_WORKER_ID";

}  // namespace firstk
