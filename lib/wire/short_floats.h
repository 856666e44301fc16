#pragma once

#include <optional>

#include "lib/base/bytes.h"

// The top byte of a float32 has its sign and most of its exponent. Weights and gradients use few
// values of it, so a code of three bits can name one of the seven commonest, or say that the byte
// follows. That saves up to 15.6% and loses nothing. ZipNN (Hershcovitch and others, 2024) gains a
// little more from the same fact with a Huffman code.
//
// The short form has the count of numbers in 8 bytes, the seven top bytes, 3 bytes of codes for
// each 8 numbers, the low 3 bytes of each number, and the top bytes that have no code.

namespace firstk {

/// `floats` is aligned to 4, and a multiple of 4 long. Returns nothing where it would not shrink by
/// a twentieth.
std::optional<Bytes> shorten_floats(const Bytes& floats);
/// Throws WireError.
Bytes restore_floats(const Bytes& short_form);

}  // namespace firstk
