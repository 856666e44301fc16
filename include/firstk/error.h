#pragma once

#include <stdexcept>

#include "firstk/detail/export.h"

namespace firstk {

/// Base of everything that firstk throws. what() is one line with the cause and the remedy.
class FIRSTK_API Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Options or data that cannot be used. The program exits with status 2.
class FIRSTK_API InputError : public Error {
 public:
  using Error::Error;
};

/// A job that could not finish. The program exits with status 1.
class FIRSTK_API RunError : public Error {
 public:
  using Error::Error;
};

}  // namespace firstk
