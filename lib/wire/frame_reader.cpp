#include "lib/wire/frame_reader.h"

#include <algorithm>
#include <cstring>
#include <new>

#include "lib/base/fail.h"
#include "lib/wire/wire_error.h"

namespace firstk {

std::array<std::span<std::byte>, 2> FrameReader::space() {
  std::memmove(staging_.data(), staging_.data() + staged_begin_, staged_end_ - staged_begin_);
  staged_end_ -= std::exchange(staged_begin_, 0);
  return {message_.as<std::byte>().subspan(filled_, frame_end_ - filled_),
          std::span(staging_).subspan(staged_end_)};
}

void FrameReader::commit(std::size_t received) {
  const std::size_t direct = std::min(received, frame_end_ - filled_);
  filled_ += direct;
  staged_end_ += received - direct;
}

std::optional<Bytes> FrameReader::next() {
  while (true) {
    if (!in_frame_) {
      if (staged_end_ - staged_begin_ < sizeof(FrameHeader)) return std::nullopt;
      begin_frame();
    }
    const std::size_t staged = std::min(staged_end_ - staged_begin_, frame_end_ - filled_);
    std::memcpy(message_.data() + filled_, staging_.data() + staged_begin_, staged);
    staged_begin_ += staged;
    filled_ += staged;
    if (filled_ < frame_end_) return std::nullopt;

    Crc32c crc(header_);
    crc.add({message_.data() + frame_end_ - header_.payload_size, header_.payload_size});
    if (crc.value() != header_.checksum) throw WireError("a frame failed its checksum");
    in_frame_ = false;
    if (filled_ == message_.size()) {
      filled_ = frame_end_ = 0;
      return std::exchange(message_, {}).bytes();
    }
  }
}

void FrameReader::begin_frame() {
  std::memcpy(static_cast<void*>(&header_), staging_.data() + staged_begin_, sizeof(FrameHeader));
  staged_begin_ += sizeof(FrameHeader);
  if (header_.payload_size == 0 || header_.payload_size > max_frame_payload) {
    throw WireError("it sent something that is not a firstk frame");
  }
  if (header_.message_size > message_limit_) {
    fail<WireError>("it sent a message of {} bytes, and the limit is {}", header_.message_size,
                    message_limit_);
  }
  if (header_.message_size > 0) {
    message_ = {};
    filled_ = frame_end_ = 0;
    try {
      message_ = Buffer(header_.message_size);
    } catch (const std::bad_alloc&) {
      fail<MessageTooLarge>("there is no memory for a message of {} bytes", header_.message_size);
    }
  }
  if (header_.payload_size > message_.size() - filled_) {
    throw WireError("a frame runs past the end of its message");
  }
  frame_end_ = filled_ + header_.payload_size;
  in_frame_ = true;
}

}  // namespace firstk
