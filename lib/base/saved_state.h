#pragma once

#include <map>
#include <string>
#include <type_traits>
#include <vector>

#include "lib/base/bytes.h"
#include "lib/base/fail.h"

namespace firstk {

/// Named values on their way to a checkpoint, or back. One function lists an object's state for
/// both directions.
class SavedState {
 public:
  using Parts = std::map<std::string, Bytes>;

  /// For saving.
  SavedState() = default;
  /// For restoring. A missing part throws InputError.
  explicit SavedState(Parts parts) : parts_(std::move(parts)), restoring_(true) {}

  [[nodiscard]] const Parts& parts() const { return parts_; }

  /// Whether it restores a checkpoint without this part.
  [[nodiscard]] bool lacks(const std::string& name) const {
    return restoring_ && !parts_.contains(name);
  }

  void keep(const std::string& name, Bytes& bytes) {
    if (lacks(name)) {
      fail<InputError>("the checkpoint lacks '{}'; remove it, and start afresh", name);
    }
    bytes = parts_.try_emplace(name, bytes).first->second;
  }

  void keep(const std::string& name, std::vector<double>& numbers) {
    Bytes bytes = restoring_ ? Bytes() : Bytes::adopt(numbers);
    keep(name, bytes);
    if (restoring_) numbers.assign(bytes.as<double>().begin(), bytes.as<double>().end());
  }

  /// A number, flag or enumerator, stored as a double.
  template <class T>
    requires std::is_scalar_v<T>
  void keep(const std::string& name, T& value) {
    std::vector<double> one{static_cast<double>(value)};
    keep(name, one);
    value = static_cast<T>(one.at(0));
  }

 private:
  Parts parts_;
  bool restoring_ = false;
};

}  // namespace firstk
