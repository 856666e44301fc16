#pragma once

namespace firstk::cli {

/// Has inputs read in place. A fault that comes of a change to one of them then ends the program
/// with the error that names the file, and with this status.
void explain_input_faults(int status);

}  // namespace firstk::cli
