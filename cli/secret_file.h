#pragma once

#include <string>

#include "cli/command.h"
#include "lib/io/common/secret_file.h"

namespace firstk::cli {

inline Option secret_file_option(std::string& path) {
  return {"--secret-file", "FILE", &path,
          "The secret that master and workers share (or FIRSTK_SECRET)"};
}

}  // namespace firstk::cli
