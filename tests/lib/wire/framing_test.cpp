#include <gtest/gtest.h>

#include <cstring>

#include "lib/wire/codec.h"
#include "lib/wire/frame_reader.h"
#include "lib/wire/secret.h"
#include "lib/wire/send_queue.h"
#include "lib/wire/wire_error.h"
#include "tests/support/errors.h"
#include "tests/support/products.h"

namespace firstk::test {
namespace {

using Stream = std::vector<std::byte>;

void drain(SendQueue& queue, Stream& stream, std::size_t most = SIZE_MAX) {
  while (!queue.empty() && most > 0) {
    const Bytes piece = queue.next().front();
    const std::size_t count = std::min(most, piece.size());
    stream.insert(stream.end(), piece.data(), piece.data() + count);
    queue.consume(count);
    most -= count;
  }
}

Stream framed(const std::vector<Message>& messages) {
  SendQueue queue;
  for (const Message& message : messages) queue.push(message, {});
  Stream stream;
  drain(queue, stream);
  return stream;
}

std::vector<Message> received(std::span<const std::byte> stream, std::size_t largest_read = 99'999,
                              std::size_t limit = 1U << 24U) {
  Random random{largest_read};
  FrameReader reader;
  reader.set_message_limit(limit);
  std::vector<Message> messages;
  while (!stream.empty()) {
    const std::size_t wanted = std::min(stream.size(), 1 + random.below(largest_read));
    std::size_t count = 0;
    for (const std::span<std::byte> space : reader.space()) {
      const std::size_t part = std::min(space.size(), wanted - count);
      std::copy_n(stream.data() + count, part, space.data());
      count += part;
    }
    reader.commit(count);
    stream = stream.subspan(count);
    while (const auto bytes = reader.next()) messages.push_back(decode(*bytes));
  }
  return messages;
}

Reply sample_reply(std::size_t rows) {
  Random random{rows};
  Reply reply{7, 1.5};
  reply.results.push_back({3, random_block({rows, 101, Element::float32}, random)});
  reply.results.push_back(
      {4, random_block({rows + 2, 33, Element::int64, true}, random).slice({1, rows})});
  return reply;
}

TEST(Crc32c, GivesThePublishedCheckValue) {
  Crc32c crc;
  crc.add(std::as_bytes(std::span("1234", 4)));
  crc.add(std::as_bytes(std::span("56789", 5)));
  EXPECT_EQ(crc.value(), 0xe3069283);
}

TEST(Framing, DeliversMessagesHoweverTheStreamIsCut) {
  const Reply reply = sample_reply(1501);
  const Stream stream = framed({Refusal{"no"}, reply, Goodbye{}, Steer{9, {1, 2}, {}}});
  ASSERT_GT(stream.size(), 2 * max_frame_payload);
  for (const std::size_t largest_read : {40, 5000, 1'000'000}) {
    const std::vector<Message> messages = received(stream, largest_read);
    ASSERT_EQ(messages.size(), 4);
    EXPECT_EQ(std::get<Refusal>(messages[0]).reason, "no");
    EXPECT_EQ(std::get<Steer>(messages[3]).cancel, (std::vector<UnitId>{1, 2}));
    for (const std::size_t index : {0, 1}) {
      EXPECT_EQ(entries_of(std::get<Reply>(messages[1]).results.at(index).block),
                entries_of(reply.results[index].block));
    }
  }
}

TEST(Framing, DeliversNothingWithAFlippedBit) {
  const Stream stream = framed({Steer{9, {1, 2}, {3}}});
  for (std::size_t bit = 0; bit < 8 * stream.size(); ++bit) {
    Stream damaged = stream;
    damaged[bit / 8] ^= std::byte{1} << (bit % 8);
    try {
      EXPECT_TRUE(received(damaged).empty()) << "bit " << bit;
    } catch (const WireError& error) {
      EXPECT_STRNE(error.what(), "");
    }
  }
}

TEST(Framing, RefusesALongMessageFromItsHeader) {
  const Stream stream = framed({sample_reply(10)});
  EXPECT_TRUE(fails_with<WireError>(
      [&] { received(std::span(stream).first(sizeof(FrameHeader)), 16, max_handshake_message); },
      {"limit is 1024"}));
}

TEST(Framing, AWithdrawnMessageLetsGoOfItsMemoryAndLeavesTheStreamWhole) {
  std::vector<double> borrowed(100'000, 1);
  const Block block =
      dense_block(Element::float64, borrowed.size(), 1, Bytes(std::as_bytes(std::span(borrowed))));
  SendQueue queue;
  queue.push(Panel{0, 0, block}, round_topic);
  queue.push(Stored{1}, round_topic);
  queue.push(Stored{2}, {});
  Stream stream;
  drain(queue, stream, max_frame_payload + 1000);
  queue.withdraw(round_topic);
  std::fill(borrowed.begin(), borrowed.end(), 2);
  drain(queue, stream);

  const std::vector<Message> messages = received(stream);
  ASSERT_EQ(messages.size(), 1);
  EXPECT_EQ(std::get<Stored>(messages[0]).data, 2);
}

TEST(Codec, GivesOnlyWellFormedBlocksFromDamagedMessages) {
  Stream whole;
  for (const Bytes& piece : encode(sample_reply(3))) {
    whole.insert(whole.end(), piece.data(), piece.data() + piece.size());
  }
  Random random{5};
  int refused = 0;
  for (int trial = 0; trial < 3000; ++trial) {
    Stream damaged = whole;
    damaged[random.below(damaged.size())] = static_cast<std::byte>(random.next());
    if (trial % 10 == 0) damaged.resize(random.below(damaged.size()));
    try {
      const Message message = decode(Bytes::adopt(damaged));
      if (const auto* reply = std::get_if<Reply>(&message)) {
        for (const Result& result : reply->results) ASSERT_TRUE(result.block.well_formed());
      }
    } catch (const WireError&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 300);
}

TEST(Secret, AProofHoldsForOneSecretRoleAndHandshakeOnly) {
  const Nonces nonces{random_token(), random_token()};
  const std::string proof = prove("secret", Role::worker, nonces);
  EXPECT_TRUE(verify(proof, "secret", Role::worker, nonces));
  EXPECT_FALSE(verify(proof, "Secret", Role::worker, nonces));
  EXPECT_FALSE(verify(proof, "secret", Role::master, nonces));
  EXPECT_FALSE(verify(proof, "secret", Role::worker, {random_token(), nonces.worker}));
  EXPECT_FALSE(verify("", "secret", Role::worker, nonces));
}

}  // namespace
}  // namespace firstk::test
