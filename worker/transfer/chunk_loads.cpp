#include "worker/transfer/chunk_loads.h"

#include <numeric>

#include "codes/rows/parity.h"
#include "lib/matrix/convert.h"
#include "lib/matrix/reductions.h"
#include "lib/wire/wire_error.h"

namespace firstk {
namespace {

RowsRequest request_for(const Load& order, std::size_t run, std::uint64_t ticket = 0) {
  return {ticket, order.input, order.encoding, order.runs[run], order.receiver};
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
  const bool can_ask = peers_.is_open() && load->order.receiver.port != 0;
  for (std::size_t index = 0; index < runs; ++index) {
    const RowRun& run = load->order.runs[index];
    const WorkerId peer = run.reader.id;
    if (const Examples* kept = kept_.find(request_for(load->order, index))) {
      load->parts[index] = *kept;
      --load->missing;
      continue;
    }
    if (!can_ask || run.reader.port == 0 || peer == peers_.self() || silent_.contains(peer)) {
      read_here({load, index});
      continue;
    }
    Asked& asked = asked_[peer];
    asked.since = std::min(asked.since, now);
    asked.patience = std::min(asked.patience, load->order.patience);
    asked.runs[++last_ticket_] = {load, index};
    peers_.introduce(run.reader);
    send(peer, request_for(load->order, index, last_ticket_));
  }
  confirm_whole_loads(now);
}

void ChunkLoads::cancel(const Drop& drop) {
  if (!drop.units.empty()) return;
  std::erase_if(pending_, [&](const auto& load) { return load->order.header.data == drop.data; });
  silent_.clear();
}

Time ChunkLoads::on_time(Time now) {
  Time due = never;
  for (auto next = asked_.begin(); next != asked_.end();) {
    const auto& [peer, asked] = *next++;
    if (now < asked.since + asked.patience) {
      due = std::min(due, asked.since + asked.patience);
    } else {
      do_without(peer);
    }
  }
  confirm_whole_loads(now);
  return due;
}

void ChunkLoads::on_parcel(WorkerId from, Parcel::Content content, Time now) {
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
  copy->rows ? take(wanted, std::move(*copy->rows), now) : read_here(wanted);
  asked->second.runs.erase(copy->ticket);
  asked->second.since = now;
  if (asked->second.runs.empty()) asked_.erase(asked);
}

void ChunkLoads::on_peer_lost(WorkerId peer, const std::string& /*reason*/) {
  if (asked_.contains(peer)) do_without(peer);
}

void ChunkLoads::do_without(WorkerId peer) {
  silent_.insert(peer);
  const auto entry = asked_.extract(peer);
  for (const auto& [ticket, wanted] : entry.mapped().runs) read_here(wanted);
}

void ChunkLoads::read_here(const Wanted& wanted) {
  const std::shared_ptr<Pending> load = wanted.load.lock();
  if (!load) return;
  reader_.read_rows(request_for(load->order, wanted.run),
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
