#pragma once

namespace firstk::cli {

/// Makes SIGINT end the program at once. Nothing needs tidying: outputs have no name until they are
/// whole, and the kernel ends local workers.
void exit_on_interrupt();

/// From now on the first SIGINT or SIGTERM is only noted, so that a job can save its state.
void defer_interrupts();

/// Throws Interrupted once a signal has been noted.
void throw_if_interrupted();

}  // namespace firstk::cli
