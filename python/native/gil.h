#pragma once

#include <Python.h>
#include <cxxabi.h>
#include <unistd.h>

namespace firstk::python {

/// Releases the GIL while it lives.
///
/// Python ends a daemon thread that asks for the GIL during shutdown by unwinding its stack, and
/// that aborts the process at the first destructor. Here the thread sleeps until the exit instead.
class WithoutGil {
 public:
  WithoutGil() : state_(PyEval_SaveThread()) {}
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;
  ~WithoutGil() { retake(); }

  /// Holds the GIL for the time of a call, on the thread that released it.
  template <class Function>
  void with_gil(Function function) {
    retake();
    try {
      function();
    } catch (const abi::__forced_unwind&) {
      sleep_until_exit();
    } catch (...) {
      state_ = PyEval_SaveThread();
      throw;
    }
    state_ = PyEval_SaveThread();
  }

 private:
  [[noreturn]] static void sleep_until_exit() {
    while (true) pause();
  }

  void retake() noexcept {
    try {
      PyEval_RestoreThread(state_);
    } catch (...) {
      sleep_until_exit();
    }
  }

  PyThreadState* state_;
};

}  // namespace firstk::python
