#pragma once

#include "lib/base/fail.h"
#include "lib/io/supplier/urls.h"

namespace firstk::cli {

enum class Reader : std::uint8_t { master, workers };

/// For the word after --read-on, which is empty where that is not given. Throws InputError.
inline Reader reader_of(const std::string& path, const std::string& word) {
  if (word.empty()) return is_url(path) ? Reader::workers : Reader::master;
  if (word != "master" && word != "workers")
    fail<InputError>("--read-on is '{}'; give master or workers", word);
  return word == "master" ? Reader::master : Reader::workers;
}

}  // namespace firstk::cli
