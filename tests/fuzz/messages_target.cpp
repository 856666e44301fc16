#include <stdexcept>

#include "lib/wire/codec.h"
#include "lib/wire/wire_error.h"
#include "tests/fuzz/sample_messages.h"
#include "tests/fuzz/targets.h"

namespace firstk::test {
namespace {

bool run_messages(std::span<const std::byte> input) {
  Message message;
  try {
    message = decode(Bytes::adopt(RawBytes(input.begin(), input.end())));
  } catch (const WireError&) {
    return false;
  }
  // Only the padding may differ from the input.
  const RawBytes again = encoded(message);
  if (again.size() != input.size() || encoded(decode(Bytes::adopt(again))) != again) {
    throw std::logic_error("a message changed on its way through the codec");
  }
  return true;
}

std::vector<RawBytes> message_seeds() {
  std::vector<RawBytes> inputs;
  for (const Message& message : sample_messages()) inputs.push_back(encoded(message));
  return inputs;
}

}  // namespace

FuzzTarget messages_target() { return {"messages", run_messages, message_seeds}; }

}  // namespace firstk::test
