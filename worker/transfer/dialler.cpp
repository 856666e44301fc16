#include "worker/transfer/dialler.h"

namespace firstk {

void Dialler::follow(const Dial& order) {
  for (const Peer& peer : order.peers) {
    peers_.introduce(peer);
    peers_.dial(peer.id);
    watch(peer.id);
    pending_.insert(peer.id);
  }
}

Time Dialler::on_time(Time now) {
  // News is gathered for a moment, so that the master does not get a message for every link.
  constexpr Seconds gathering = 0.05;
  std::erase_if(pending_, [&](WorkerId peer) {
    if (!peers_.is_linked(peer)) return false;
    linked_.insert(peer);
    news_.linked.push_back(peer);
    return true;
  });
  if (news_.linked.empty() && news_.failed.empty()) return never;
  news_due_ = std::min(news_due_, now + gathering);
  if (!pending_.empty() && now < news_due_) return news_due_;
  master_.send(std::exchange(news_, {}));
  return news_due_ = never;
}

void Dialler::on_peer_lost(WorkerId peer, const std::string& reason) {
  const bool is_watched = pending_.contains(peer) || linked_.contains(peer);
  // The link that has ended may be the one that the peer dialled, which the peer reports.
  if (!is_watched || peers_.has_link(peer)) return;
  pending_.erase(peer);
  linked_.erase(peer);
  news_.failed.push_back({peer, reason});
}

}  // namespace firstk
