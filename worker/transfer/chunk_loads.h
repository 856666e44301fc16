#pragma once

#include <deque>
#include <map>

#include "worker/store/input_reader.h"
#include "worker/store/kept_runs.h"
#include "worker/transfer/peer_links.h"

namespace firstk {

/// Makes chunks and panels from the sections of an input, and gives peers the rows that they ask
/// for.
///
/// Rows come from the worker that has read them. Where that one stays silent, cannot be reached or
/// lacks them, they come from its substitute, and failing that this worker reads their section.
///
/// Invariant: loads are confirmed in the order in which they came, as panels are.
class ChunkLoads final : private PeerLinks::Channel {
 public:
  ChunkLoads(PeerLinks& peers, InputReader& reader, PanelStore& store, const MasterLink& master)
      : Channel(peers, rows_channel),
        peers_(peers),
        reader_(reader),
        store_(store),
        master_(master) {}

  void load(Load order, Time now);
  void cancel(const Drop& drop);
  void forget(InputId input) { kept_.forget(input); }
  Time on_time(Time now);

 private:
  struct Pending {
    Load order;
    /// One for each run.
    std::vector<Examples> parts;
    std::size_t missing = 0;
    std::size_t peer_bytes = 0;
  };
  struct Wanted {
    std::weak_ptr<Pending> load;
    std::size_t run = 0;
    bool is_for_substitute = false;
  };
  struct Asked {
    /// By ticket.
    std::map<std::uint64_t, Wanted> runs;
    /// Since when it has owed an answer and given none.
    Time since = never;
    Seconds patience = never;
    /// Until then it may be reading, as a substitute.
    Time excused_until = -never;
  };

  void on_parcel(WorkerId from, Parcel::Content content, Time now) override;
  void on_peer_lost(WorkerId peer, const std::string& reason) override;
  void do_without(WorkerId peer);
  /// Returns false where that peer cannot be asked.
  bool ask(const Peer& peer, const Wanted& wanted);
  /// The one that was to give these rows has not.
  void try_next(Wanted wanted);
  void read_here(const Wanted& wanted);
  void take(const Wanted& wanted, Examples rows, Time now);
  void confirm_whole_loads(Time now);
  void assemble(Pending& load);

  PeerLinks& peers_;
  InputReader& reader_;
  PanelStore& store_;
  const MasterLink& master_;
  KeptRuns kept_;
  std::deque<std::shared_ptr<Pending>> pending_;
  std::map<WorkerId, Asked> asked_;
  /// Peers that are not asked until they are heard again, or the data is dropped.
  std::set<WorkerId> silent_;
  std::uint64_t last_ticket_ = 0;
  /// Of the latest event. The loss of a peer comes without a time.
  Time now_ = 0;
};

}  // namespace firstk
