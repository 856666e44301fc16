#pragma once

#include <string>

namespace firstk {

/// The secret of jobs on loopback that are given none. It is in ~/.config/firstk/secret, which only
/// its user can read, and is made at its first use. Throws InputError.
std::string user_secret();

}  // namespace firstk
