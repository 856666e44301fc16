#pragma once

#include <stdexcept>

namespace firstk {

/// A peer broke the protocol. This ends the link to it, never the job.
class WireError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace firstk
