#pragma once

#include <stdexcept>

namespace firstk {

/// Base of everything that firstk throws. what() is one line with the cause and the remedy.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Options or data that cannot be used. The program exits with status 2.
class InputError : public Error {
 public:
  using Error::Error;
};

/// A job that could not finish. The program exits with status 1.
class RunError : public Error {
 public:
  using Error::Error;
};

}  // namespace firstk
