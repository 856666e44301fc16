#pragma once

#include <cstdlib>
#include <optional>
#include <string>

namespace firstk::test {

/// Sets an environment variable for as long as the object lives.
class ScopedVariable {
 public:
  ScopedVariable(const char* name, const std::string& value) : name_(name) {
    if (const char* before = std::getenv(name)) before_ = before;
    setenv(name, value.c_str(), 1);
  }
  ScopedVariable(const ScopedVariable&) = delete;
  ScopedVariable& operator=(const ScopedVariable&) = delete;
  ~ScopedVariable() { before_ ? setenv(name_, before_->c_str(), 1) : unsetenv(name_); }

 private:
  const char* name_;
  std::optional<std::string> before_;
};

/// Past this many megabytes, inputs are spooled.
inline ScopedVariable input_memory(int megabytes) {
  return {"FIRSTK_INPUT_MEMORY", std::to_string(megabytes)};
}

}  // namespace firstk::test
