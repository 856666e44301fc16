#include "worker/transfer/chunk_loads.h"

#include <numeric>

#include "codes/rows/parity.h"
#include "lib/matrix/convert.h"
#include "lib/matrix/reductions.h"
#include "lib/wire/wire_error.h"

namespace firstk {
namespace {

RowsRequest request_for(const Load& order, std::size_t run, bool is_for_substitute = false) {
  return {0, order.input, order.encoding, order.runs[run], order.receiver, is_for_substitute};
}

Seconds patience_with_substitute(const Load& order) {
  return order.patience + order.reading_seconds;
}

/// A section of sparse rows may be narrower than the whole, and of another type.
Block in_form_of(const Shape& form, Block rows) {
  if (rows.sparse) rows.cols = std::max(rows.cols, form.cols);
  if (form.element == Element::gf256 || rows.element == Element::gf256) return rows;
  rows = to_element(rows, form.element);
  return form.sparse ? rows : to_dense(rows);
}

Block parity_of(const Load& order, const Block& rows) {
  const std::vector<std::uint64_t>& heights = order.heights;
  if (rows.sparse || rows.element != Element::float64 || heights.size() != order.parity.size() ||
      std::ranges::max(heights) > std::min<std::size_t>(heights.front(), rows.rows) ||
      std::reduce(heights.begin(), heights.end()) != rows.rows)
    throw WireError("the master ordered a panel that cannot be made");
  std::vector<double> norms(rows.rows);
  row_norms(rows, norms);
  std::vector<double> sum(heights.front() * rows.cols);
  for (std::size_t index = 0, first = 0; index < heights.size(); first += heights[index++]) {
    add_to_parity(rows.slice({first, first + heights[index]}), std::span(norms).subspan(first),
                  order.parity[index], sum);
  }
  return dense_block(heights.front(), rows.cols, std::move(sum));
}

}  // namespace

void ChunkLoads::load(Load order, Time now) {
  if (order.encoding != 0 && !order.header.chunk)
    throw WireError("the master ordered rows for no chunk");
  const std::size_t runs = order.runs.size();
  const auto load = pending_.emplace_back(
      std::make_shared<Pending>(Pending{std::move(order), std::vector<Examples>(runs), runs}));
  now_ = now;
  for (std::size_t index = 0; index < runs; ++index) {
    const Peer& reader = load->order.runs[index].reader;
    if (const Examples* kept = kept_.find(request_for(load->order, index))) {
      load->parts[index] = *kept;
      --load->missing;
    } else if (reader.id == peers_.self()) {
      read_here({load, index});
    } else if (!ask(reader, {load, index})) {
      try_next({load, index});
    }
  }
  confirm_whole_loads(now);
}

bool ChunkLoads::ask(const Peer& peer, const Wanted& wanted) {
  const Load& order = wanted.load.lock()->order;
  if (!peers_.is_open() || order.receiver.port == 0 || peer.port == 0 || silent_.contains(peer.id))
    return false;
  Asked& asked = asked_[peer.id];
  asked.since = std::min(asked.since, now_);
  asked.patience = std::min(asked.patience, order.patience);
  if (wanted.is_for_substitute) asked.excused_until = now_ + patience_with_substitute(order);
  RowsRequest request = request_for(order, wanted.run, wanted.is_for_substitute);
  asked.runs[request.ticket = ++last_ticket_] = wanted;
  peers_.introduce(peer);
  send(peer.id, std::move(request));
  return true;
}

void ChunkLoads::try_next(Wanted wanted) {
  const std::shared_ptr<Pending> load = wanted.load.lock();
  if (!load) return;
  const Peer& substitute = load->order.runs[wanted.run].substitute;
  const bool is_own_duty = substitute.port != 0 && substitute.id == peers_.self();
  if (!std::exchange(wanted.is_for_substitute, true) && !is_own_duty && ask(substitute, wanted))
    return;
  wanted.is_for_substitute = is_own_duty;
  read_here(wanted);
}

void ChunkLoads::cancel(const Drop& drop) {
  if (!drop.units.empty()) return;
  std::erase_if(pending_, [&](const auto& load) { return load->order.header.data == drop.data; });
  silent_.clear();
}

Time ChunkLoads::on_time(Time now) {
  now_ = now;
  const auto end_of = [](const Asked& asked) {
    return std::max(asked.since + asked.patience, asked.excused_until);
  };
  for (auto next = asked_.begin(); next != asked_.end();) {
    const auto& [peer, asked] = *next++;
    if (now >= end_of(asked)) do_without(peer);
  }
  Time due = never;
  for (const auto& [peer, asked] : asked_) due = std::min(due, end_of(asked));
  confirm_whole_loads(now);
  return due;
}

void ChunkLoads::on_parcel(WorkerId from, Parcel::Content content, Time now) {
  now_ = now;
  silent_.erase(from);
  if (auto* request = std::get_if<RowsRequest>(&content)) {
    peers_.introduce(request->receiver);
    const std::uint64_t ticket = request->ticket;
    if (const Examples* kept = kept_.find(*request)) return send(from, RowsCopy{ticket, *kept});
    reader_.find_rows(
        std::move(*request),
        [this, from, ticket](std::optional<Examples> rows, const std::string&, Time) {
          send(from, RowsCopy{ticket, std::move(rows)});
        },
        now);
    return;
  }
  auto* copy = std::get_if<RowsCopy>(&content);
  const auto asked = asked_.find(from);
  if (copy == nullptr || asked == asked_.end() || !asked->second.runs.contains(copy->ticket))
    return;
  const Wanted wanted = asked->second.runs.at(copy->ticket);
  if (const auto load = wanted.load.lock(); load && copy->rows)
    load->peer_bytes += copy->rows->features.bytes();
  copy->rows ? take(wanted, std::move(*copy->rows), now) : try_next(wanted);
  asked->second.runs.erase(copy->ticket);
  asked->second.since = now;
  // A substitute may have a further section to read.
  if (const auto load = wanted.load.lock(); load && wanted.is_for_substitute)
    asked->second.excused_until = now + patience_with_substitute(load->order);
  if (asked->second.runs.empty()) asked_.erase(asked);
}

void ChunkLoads::on_peer_lost(WorkerId peer, const std::string& /*reason*/) {
  if (asked_.contains(peer)) do_without(peer);
}

void ChunkLoads::do_without(WorkerId peer) {
  silent_.insert(peer);
  const auto entry = asked_.extract(peer);
  for (const auto& [ticket, wanted] : entry.mapped().runs) try_next(wanted);
}

void ChunkLoads::read_here(const Wanted& wanted) {
  const std::shared_ptr<Pending> load = wanted.load.lock();
  if (!load) return;
  reader_.read_rows(request_for(load->order, wanted.run, wanted.is_for_substitute),
                    [this, wanted, data = load->order.header.data](
                        std::optional<Examples> rows, const std::string& error, Time now) {
                      if (rows) take(wanted, std::move(*rows), now);
                      if (!error.empty()) master_.send(Loaded{data, 0, error});
                    });
}

void ChunkLoads::take(const Wanted& wanted, Examples rows, Time now) {
  const std::shared_ptr<Pending> load = wanted.load.lock();
  if (!load) return;
  const RowRun& run = load->order.runs[wanted.run];
  Shape expected = load->order.header.block;
  expected.rows = run.end - run.begin;
  const bool are_encoded = load->order.encoding != 0;
  if (!are_encoded) rows = {in_form_of(expected, std::move(rows.features))};
  if (expected != static_cast<const Shape&>(rows.features) || (are_encoded && !rows.well_formed()))
    throw WireError("some rows do not fit their chunk");
  load->parts[wanted.run] = std::move(rows);
  --load->missing;
  confirm_whole_loads(now);
}

void ChunkLoads::confirm_whole_loads(Time now) {
  for (; !pending_.empty() && pending_.front()->missing == 0; pending_.pop_front()) {
    Panel& piece = pending_.front()->order.header;
    assemble(*pending_.front());
    master_.send(Loaded{piece.data, pending_.front()->peer_bytes});
    store_.add(std::move(piece), now);
  }
}

void ChunkLoads::assemble(Pending& load) {
  if (load.parts.empty()) return;
  Load& order = load.order;
  Panel& piece = order.header;
  const Examples all = stack_examples(load.parts);
  if (order.encoding == 0 || !piece.chunk) {
    piece.block = order.parity.empty() ? all.features : parity_of(order, all.features);
    return;
  }
  if (order.keeps_runs) kept_.keep(order, all);
  const Examples weighted = order.reweighting.applied_to(all, 0);
  piece.block = weighted.features;
  piece.chunk->take_arrays(weighted);
  if (!order.splits) return;
  const std::optional<Bytes> roles = order.splits->all_roles(all.rows());
  if (!roles) throw WireError("the master sent splits that do not fit a chunk");
  piece.chunk->splits = *roles;
}

}  // namespace firstk
