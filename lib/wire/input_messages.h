#pragma once

#include "lib/base/option_names.h"
#include "lib/model/reweighting.h"
#include "lib/model/splits.h"
#include "lib/wire/data_messages.h"

// The messages by which the workers read an input themselves. lib/sections has what they carry.

namespace firstk {

using InputId = std::uint64_t;

/// Something to know about an input. Without content, it says to forget the input.
struct InputNote {
  InputId input = 0;
  /// A note that is sent again has the same one.
  std::uint64_t number = 0;
  Packed content;
  static auto fields(auto& m) { return std::tie(m.input, m.number, m.content); }
};

/// Has a worker plan an input, or make a pass over one section.
struct Errand {
  std::uint64_t number = 0;
  InputId input = 0;
  std::uint64_t section = 0;
  Packed order;
  /// How an error should name options.
  Spelling spelling = Spelling::cpp;
  static auto fields(auto& m) {
    return std::tie(m.number, m.input, m.section, m.order, m.spelling);
  }
};

struct ErrandDone {
  std::uint64_t number = 0;
  Packed result;
  /// Of a sample.
  std::optional<Examples> rows;
  /// What is wrong with the input. Empty where nothing is.
  std::string error;
  static auto fields(auto& m) { return std::tie(m.number, m.result, m.rows, m.error); }
};

/// Asks for a section of an input that the master has in memory.
struct SectionRequest {
  InputId input = 0;
  std::uint64_t section = 0;
  static auto fields(auto& m) { return std::tie(m.input, m.section); }
};

struct SectionCopy {
  InputId input = 0;
  std::uint64_t section = 0;
  /// They may lack labels.
  Examples rows;
  static auto fields(auto& m) { return std::tie(m.input, m.section, m.rows); }
};

/// Adjacent rows of one section, counted from its first.
struct RowRun {
  std::uint64_t section = 0;
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
  /// A worker that has read the section, or has kept these rows. With port 0, there is none to ask.
  Peer reader;
  /// A worker that reads the section for all others where the reader fails them, or port 0.
  Peer substitute;
  static auto fields(auto& m) {
    return std::tie(m.section, m.begin, m.end, m.reader, m.substitute);
  }
};

/// Takes the place of a Panel. The worker gets the rows from their readers, or else from the files,
/// and answers with Loaded.
struct Load {
  /// Its block has no rows yet.
  Panel header;
  InputId input = 0;
  /// The number of the note that the rows must follow. With 0, they are a panel of a product.
  std::uint64_t encoding = 0;
  std::vector<RowRun> runs;
  Peer receiver;
  /// How many seconds a peer may stay silent before the worker reads the rows itself.
  double patience = 1;
  /// What a substitute gets beyond that, to read a section.
  double reading_seconds = 0;
  /// Of a chunk. Its rows count from the chunk's first.
  Reweighting reweighting;
  std::optional<Splits> splits;
  /// Whether to keep the runs for the next fit.
  bool keeps_runs = false;
  /// Of a parity panel: the runs make up plain panels of these heights, which get these weights.
  std::vector<std::uint64_t> heights;
  std::vector<double> parity;
  static auto fields(auto& m) {
    return std::tie(m.header, m.input, m.encoding, m.runs, m.receiver, m.patience,
                    m.reading_seconds, m.reweighting, m.splits, m.keeps_runs, m.heights, m.parity);
  }
};

/// Acknowledges one Load, unless it has an error.
struct Loaded {
  DataId data = 0;
  /// Of the rows that came from peers.
  std::uint64_t peer_bytes = 0;
  /// Why some rows could not be read.
  std::string error;
  static auto fields(auto& m) { return std::tie(m.data, m.peer_bytes, m.error); }
};

/// Asks a peer for rows that it has read.
struct RowsRequest {
  std::uint64_t ticket = 0;
  InputId input = 0;
  std::uint64_t encoding = 0;
  RowRun run;
  Peer receiver;
  /// Whether it goes to the run's substitute, which reads the section if need be and then keeps it.
  bool is_for_substitute = false;
  static auto fields(auto& m) {
    return std::tie(m.ticket, m.input, m.encoding, m.run, m.receiver, m.is_for_substitute);
  }
};

struct RowsCopy {
  std::uint64_t ticket = 0;
  /// Nothing where the peer does not have them.
  std::optional<Examples> rows;
  static auto fields(auto& m) { return std::tie(m.ticket, m.rows); }
};

}  // namespace firstk
