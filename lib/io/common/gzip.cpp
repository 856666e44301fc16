#include "lib/io/common/gzip.h"

#include <isa-l/igzip_lib.h>

#include <algorithm>

#include "lib/base/fail.h"
#include "lib/io/common/byte_sink.h"
#include "lib/io/common/input_file.h"
#include "lib/io/common/line_watch.h"
#include "lib/io/common/signature.h"

namespace firstk {

Bytes gunzip(const std::string& name, const Bytes& content) {
  constexpr std::size_t most_at_once = std::size_t{1} << 30U;
  const auto refuse = [&](std::string_view fault) {
    fail<InputError>("{}: the gzip data is {}; copy or download it again", name, fault);
  };
  ByteSink sink{LineWatch(name)};
  std::string piece(ByteSink::piece_bytes, 0);
  const auto state = std::make_unique<inflate_state>();

  // Tape archives are padded with zeros.
  for (std::string_view rest = as_text(content);
       rest.find_first_not_of('\0') != std::string::npos;) {
    if (signature_of(rest) != Signature::gzip) refuse("truncated, or followed by other bytes");
    isal_inflate_init(state.get());
    state->crc_flag = ISAL_GZIP;
    while (state->block_state != ISAL_BLOCK_FINISH) {
      const std::size_t offered = std::min(rest.size(), most_at_once);
      state->next_in = reinterpret_cast<std::uint8_t*>(const_cast<char*>(rest.data()));
      state->avail_in = static_cast<std::uint32_t>(offered);
      state->next_out = reinterpret_cast<std::uint8_t*>(piece.data());
      state->avail_out = static_cast<std::uint32_t>(piece.size());
      if (isal_inflate(state.get()) != ISAL_DECOMP_OK) refuse("damaged");
      const std::size_t made = piece.size() - state->avail_out;
      const bool stuck = made == 0 && state->avail_in == offered;
      if (stuck && state->block_state != ISAL_BLOCK_FINISH) refuse("truncated");
      rest.remove_prefix(offered - state->avail_in);
      sink.append({piece.data(), made});
    }
  }
  return std::move(sink).finish();
}

}  // namespace firstk
