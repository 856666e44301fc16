#include "master/jobs/checkpoint/checkpoint.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "codes/rows/erasure.h"
#include "lib/base/fingerprint.h"
#include "lib/io/common/input_file.h"

namespace firstk {
namespace {

using Header = nlohmann::json;

constexpr std::string_view checkpoint_kind = "firstk-checkpoint";
constexpr int checkpoint_format = 2;
constexpr std::size_t word = 8;

constexpr std::size_t padded(std::size_t size) { return (size + word - 1) / word * word; }

// Leaves out the last word, since the CRC of anything that ends in its own CRC is one constant.
std::uint64_t name_of(const Bytes& checkpoint) {
  return fingerprint(
      checkpoint.view().first(checkpoint.size() - std::min(word, checkpoint.size())));
}

[[noreturn]] void refuse_damaged() {
  fail<InputError>("it is damaged, or no checkpoint; remove it to start afresh");
}

}  // namespace

Bytes Checkpoint::to_bytes() const {
  Header header{
      {"kind", checkpoint_kind}, {"format", checkpoint_format}, {"job", job},
      {"steps", steps},          {"finished", finished},        {"parts", Header::object()}};
  std::size_t size = word;
  for (const auto& [name, part] : state) {
    header["parts"][name] = part.size();
    size += padded(part.size());
  }
  std::string line = header.dump(-1, ' ', false, Header::error_handler_t::replace);
  line.resize(padded(line.size() + 1) - 1, ' ');
  line += '\n';

  const Buffer file(line.size() + size);
  std::byte* end = std::ranges::copy(std::as_bytes(std::span(line)), file.data()).out;
  for (const auto& [name, part] : state) {
    end = std::fill_n(std::ranges::copy(part.view(), end).out, padded(part.size()) - part.size(),
                      std::byte{0});
  }
  file.as<std::uint64_t>().back() = fingerprint(std::span<const std::byte>(file.data(), end));
  return file.bytes();
}

Checkpoint Checkpoint::from_bytes(const Bytes& bytes) try {
  const std::string_view text = as_text(bytes);
  std::size_t place = text.find('\n') + 1;
  const Header header = Header::parse(text.substr(0, place));
  if (header.at("kind") != checkpoint_kind) refuse_damaged();
  if (header.at("format").get<int>() > checkpoint_format) {
    fail<InputError>("it has format {}, which needs a newer firstk", header["format"].dump());
  }
  if (bytes.size() % word != 0 || place % word != 0 ||
      bytes.as<std::uint64_t>().back() != name_of(bytes)) {
    refuse_damaged();
  }
  Checkpoint checkpoint;
  header.at("job").get_to(checkpoint.job);
  header.at("steps").get_to(checkpoint.steps);
  header.at("finished").get_to(checkpoint.finished);
  for (const auto& [name, size] : header.at("parts").get<std::map<std::string, std::size_t>>()) {
    if (size > bytes.size() - place) refuse_damaged();
    checkpoint.state[name] = bytes.slice(place, size);
    place += padded(size);
  }
  return checkpoint;
} catch (const Header::exception&) {
  refuse_damaged();
}

std::vector<Shard> shards_of(const Bytes& checkpoint, std::size_t workers, std::size_t tolerate) {
  const std::size_t count = std::min(workers, most_shards);
  const std::size_t needed = count - std::min(tolerate, count - 1);
  const std::uint64_t name = name_of(checkpoint);
  std::vector<Shard> shards;
  for (Bytes& bytes : cut_into_shards(checkpoint, needed, count)) {
    shards.push_back({name, checkpoint.size(), needed, shards.size(), std::move(bytes)});
  }
  return shards;
}

std::vector<Checkpoint> checkpoints_in(std::span<const Shard> shards) {
  std::map<std::tuple<std::uint64_t, std::size_t, std::size_t, std::size_t>,
           std::map<std::size_t, Bytes>>
      groups;
  std::vector<Checkpoint> found;
  for (const Shard& shard : shards) {
    auto& group = groups[{shard.checkpoint, shard.size, shard.needed, shard.bytes.size()}];
    if (shard.index >= most_shards || !group.emplace(shard.index, shard.bytes).second ||
        group.size() != shard.needed) {
      continue;
    }
    const Bytes joined = join_shards(group);
    const Bytes whole = joined.slice(0, std::min(joined.size(), shard.size));
    if (name_of(whole) == shard.checkpoint) found.push_back(Checkpoint::from_bytes(whole));
  }
  return found;
}

}  // namespace firstk
