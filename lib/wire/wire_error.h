#pragma once

#include <stdexcept>

namespace firstk {

/// A peer broke the protocol. This ends the link to it, never the job.
class WireError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The handshake failed because the two ends have different secrets.
class SecretsDiffer : public WireError {
 public:
  using WireError::WireError;
};

/// The receiver has no memory for a message.
class MessageTooLarge : public WireError {
 public:
  using WireError::WireError;
};

}  // namespace firstk
