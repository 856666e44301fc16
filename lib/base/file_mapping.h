#pragma once

#include <functional>
#include <memory>
#include <string>

#include "lib/base/bytes.h"
#include "lib/base/watched_file.h"

// Touching a mapping beyond the end of a file that has shrunk raises SIGBUS. The command handles
// that signal, and so reads all its inputs in place. The library leaves signals to its host: it
// maps only arrays, takes their rows out with WatchedFile::copy, and reads other files whole.

namespace firstk {

/// For a program that handles SIGBUS, before it reads anything.
void read_inputs_in_place();
bool reads_inputs_in_place();

/// The content of an open, regular file that is neither empty nor partly read: a mapping, which
/// joins the thread's InputWatch, or else what `read_whole` returns. Unless inputs are read in
/// place, a file is mapped only if it starts with `array_magic`, and only its header may be
/// touched. Throws InputError.
Bytes map_input(const std::string& name, int descriptor, const struct stat& status,
                std::string_view array_magic, const std::function<Bytes()>& read_whole);

/// The file that `map_input` has mapped at this address, or null.
std::shared_ptr<const WatchedFile> input_mapped_at(const void* address);

/// One of the files that it has mapped and that has changed, or null.
std::shared_ptr<const WatchedFile> changed_input();

/// Starts to watch the file that the host program has mapped at this address.
std::shared_ptr<WatchedFile> watch_host_mapping(const void* address);

}  // namespace firstk
