#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "lib/base/bytes.h"

// The supplier is Python code that gets what only Python libraries can: Parquet, URLs, and the
// partitions of Dask and Ray. It runs in a process that is started on first use, or in the engine's
// process that has started this worker. python/firstk/_supplier.py has the requests.

namespace firstk {

/// Names an interpreter that has the firstk package.
inline constexpr const char* python_variable = "FIRSTK_PYTHON";
/// Has the number of an inherited socket, at whose other end a supplier is listening.
inline constexpr const char* supplier_variable = "FIRSTK_SUPPLIER";

/// The Python package calls this once, before it uses the library.
void set_python_interpreter(std::string path);
/// That one, or else the one that the environment names. Empty without either.
std::string python_interpreter();

using Fields = std::span<const Bytes>;

/// Calls `take` with each message of the answer. `name` is what errors call the input. Throws
/// InputError for a fault of the input, and RunError where the supplier ends or stays silent.
void ask_supplier(const std::string& name, const std::vector<std::string>& request,
                  const std::function<void(Fields)>& take);

/// Throws RunError unless a message has the form that its request calls for.
void require_sound_answer(bool holds);
/// A field that holds a whole number in decimal digits.
std::uint64_t number_in(const Bytes& field);

/// For the thread that serves a worker's sockets while another one waits for the supplier.
struct SupplierActivity {
  bool is_awaited = false;
  /// Of all answers so far.
  std::uint64_t messages = 0;
};
SupplierActivity supplier_activity();

}  // namespace firstk
