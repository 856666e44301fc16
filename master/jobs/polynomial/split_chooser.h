#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "codes/polynomial/polynomial_code.h"
#include "master/jobs/polynomial/speed_watch.h"

namespace firstk {

/// Predicts from the measured speeds when each reachable split would decode, and picks the best.
class SplitChooser {
 public:
  /// `share` is the shape of a first share of A.
  SplitChooser(const PolynomialCode& code, std::size_t workers, Shape share);

  /// Before the first round. The first split must stay.
  void rule_out(const std::function<bool(Split)>& unusable) {
    std::erase_if(candidates_, [&](const Candidate& each) { return unusable(each.split); });
  }

  /// `operand_columns` are those of a first share of B.
  void begin_round(std::size_t operand_columns, std::size_t rounds_after);
  void begin_attempt(Split split);
  void end_attempt(const SpeedWatch& watch);

  /// A split that is worth giving up the present attempt for.
  [[nodiscard]] std::optional<Split> better(const SpeedWatch& watch,
                                            const std::vector<bool>& present, Time now);

  /// The least work among the splits that this many workers can decode, or else the first split.
  [[nodiscard]] Split fallback(std::size_t workers) const;

 private:
  struct Candidate {
    Split split;
    std::size_t threshold = 0;
    bool reencodes_a = false;
    /// Of a round, once A is re-encoded.
    double flops = 0;
    /// What a round under it has taken lately, or would have. 0 before the first round.
    Seconds usual = 0;
    /// The same by the latest speeds alone.
    Seconds latest = 0;

    /// Of the next round, from both.
    [[nodiscard]] Seconds expected() const;
  };

  struct Outlook {
    double speed = 0;
    Seconds delay = 0;
  };

  [[nodiscard]] std::vector<Outlook> outlooks(const SpeedWatch& watch,
                                              const std::vector<bool>& present, Time now) const;
  [[nodiscard]] double reencoding_flops(const Candidate& candidate, WorkerId worker) const;
  [[nodiscard]] Seconds time_afresh(const Candidate& candidate, const std::vector<Outlook>& workers,
                                    bool with_reencoding) const;
  [[nodiscard]] Seconds time_left(const SpeedWatch& watch, const std::vector<Outlook>& workers,
                                  Time now) const;
  [[nodiscard]] Seconds later_rounds(const Candidate& candidate) const;

  Shape share_;
  Split first_;
  std::vector<Candidate> candidates_;
  std::size_t current_ = 0;
  double horizon_ = 0;
  /// The finer split that workers keep beside the first, and the flops that each has put into it.
  std::optional<Split> kept_;
  std::vector<double> reencoded_;
};

}  // namespace firstk
