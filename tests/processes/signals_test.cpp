#include <fmt/format.h>

#include <csignal>
#include <filesystem>

#include "master/jobs/matmul/resident_matrix.h"
#include "master/launch/tcp_runtime.h"
#include "master/session.h"
#include "tests/support/each_scheme.h"
#include "tests/support/paths.h"
#include "tests/support/products.h"

namespace firstk::test {
namespace {

enum class Moment : std::uint8_t { start_up, distribution, round, shutdown };

/// Reads like its inner source, and tells when it is read for a second time: for the workers.
class WatchedSource final : public RowSource {
 public:
  WatchedSource(const Block& block, std::function<void()> on_distribution)
      : RowSource(block), block_(block), on_distribution_(std::move(on_distribution)) {}

  [[nodiscard]] Block read(RowRange rows) const override {
    rows_read_ += rows.size();
    if (rows_read_ > block_.rows + (block_.rows / 4)) on_distribution_();
    return block_.slice(rows);
  }
  [[nodiscard]] Source transposed() const override { return source_of(block_)->transposed(); }

 private:
  Block block_;
  std::function<void()> on_distribution_;
  mutable std::size_t rows_read_ = 0;
};

// Workers 0 and 3 of six get the signal.
class Signals : public SchemeTest {
 protected:
  void run(int signal, Moment moment) {
    SCOPED_TRACE(fmt::format("moment {}", static_cast<int>(moment)));
    bool signalled = moment == Moment::start_up;
    std::vector<Report::Worker> workers;
    const auto strike_at = [&](Moment now) {
      if (now != moment || std::exchange(signalled, true)) return;
      for (const int id : {0, 3}) kill(static_cast<pid_t>(workers.at(id).pid), signal);
    };

    // Only silence reveals a frozen worker to a scheme that waits for all.
    const bool must_wait = signal == SIGSTOP && GetParam() == "uncoded";
    ClusterOptions options{
        .workers = 6, .tolerate = 2, .timeout = must_wait ? 3.0 : 60.0, .pace = 0.01};
    options.on_progress = [&](const Progress& progress) {
      if (progress.stage == "multiplying") strike_at(Moment::round);
    };
    if (moment == Moment::start_up) {
      options.worker_command = {
          "sh", "-c",
          fmt::format(R"(case $FIRSTK_WORKER_ID in 0|3) kill -{} $$;; esac; exec "$0" "$@")",
                      signal),
          firstk_program()};
    }
    {
      Session session(Settings(options), tcp_runtime());
      workers = session.report().workers;
      const Factor factor{
          std::make_shared<WatchedSource>(a, [&] { strike_at(Moment::distribution); })};
      const auto matrix = std::make_unique<ResidentMatrix>(
          session, factor, ProductPlan{ProductMethod(MultiplyOptions{GetParam()}), b});
      matrix->await_placement();
      session.set_stage("multiplying", 0, 1);
      do {
        EXPECT_TRUE(reference.matches(matrix->multiply(b), GetParam()));
      } while (!signalled && moment == Moment::round);
      EXPECT_TRUE(reference.matches(matrix->multiply(b), GetParam()));
      for (const Report::Event& event : session.report().events) {
        EXPECT_TRUE(must_wait || !event.detail.starts_with("silent")) << event.worker;
      }
      strike_at(Moment::shutdown);
    }
    EXPECT_TRUE(signalled);
    for (const Report::Worker& worker : workers) {
      EXPECT_FALSE(std::filesystem::exists(fmt::format("/proc/{}", worker.pid)));
    }
  }

  Random random{12};
  Block a = random_block({600, 400}, random);
  Block b = random_block({400, 2}, random);
  ReferenceProduct reference{a, b};
};
FIRSTK_FOR_EACH_SCHEME(Signals);

constexpr std::array moments{Moment::start_up, Moment::distribution, Moment::round,
                             Moment::shutdown};

TEST_P(Signals, KilledWorkersLeaveTheResultRight) {
  for (const Moment moment : moments) run(SIGKILL, moment);
}

TEST_P(Signals, StoppedWorkersLeaveTheResultRight) {
  for (const Moment moment : moments) run(SIGSTOP, moment);
}

TEST(StoppedWorker, WithAFullSocketHoldsUpNothingAndKeepsNoMemoryOfTheCaller) {
  Session session(Settings({.workers = 3, .tolerate = 1}), tcp_runtime());
  const Block a = make_block({3, 1'500'000}, [](auto i, auto) { return static_cast<double>(i); });
  const Factor factor{source_of(a)};
  const auto matrix = std::make_unique<ResidentMatrix>(
      session, factor, ProductPlan{ProductMethod(MultiplyOptions{"replication"}), {a.cols, 1}});
  matrix->await_placement();
  const auto pid = static_cast<pid_t>(session.report().workers[1].pid);
  kill(pid, SIGSTOP);
  for (const double value : {1.0, 2.0, 3.0}) {
    if (value == 3) kill(pid, SIGCONT);
    const std::vector<double> x(a.cols, value);
    const Block borrowed =
        dense_block(Element::float64, a.cols, 1, Bytes(std::as_bytes(std::span(x))));
    EXPECT_EQ(matrix->multiply(borrowed).values.as<double>()[2], 3e6 * value);
  }
  EXPECT_EQ(session.report().workers[1].state, "alive");
}

}  // namespace
}  // namespace firstk::test
