#include <gtest/gtest.h>

#include "master/jobs/train/train.h"
#include "tests/support/simulation.h"
#include "tests/support/training.h"

namespace firstk::test {
namespace {

class Fetching : public testing::Test {
 protected:
  /// Expects the calm model, and that the data of a lost worker is healed.
  Report fit(const Scenario& scenario) {
    Simulation simulation({.workers = 5, .tolerate = 1, .pace = 0.01}, scenario);
    const Trained trained = train(simulation.session, data_,
                                  {.solver = "sgd", .steps = 600, .batch = TrainOptions::all_rows});
    if (model_.empty()) model_ = trained.model.to_json();
    EXPECT_EQ(trained.model.to_json(), model_);
    const Report report = simulation.session.report();
    EXPECT_EQ(std::ranges::count(report.events, "healed", &Report::Event::kind),
              scenario.faults.empty() ? 0 : 1);
    return report;
  }

  const Fault loss{Fault::Kind::kill, 2, 0.3};

 private:
  Random random_{3};
  LabelledData data_ = random_data({4000, 10}, Loss::logistic, random_);
  std::string model_;
};

TEST_F(Fetching, HealsFromPeersInTransfersThatOutlastManyRounds) {
  const Report calm = fit({});
  EXPECT_EQ(calm.bytes_between_workers, 0);

  const LinkModel distant{.latency = 10 * calm.round_seconds.back()};
  const Report healed = fit({.peer_link = distant, .faults = {loss}});
  const auto lost_bytes = static_cast<double>(calm.workers[2].share_bytes);
  EXPECT_GT(static_cast<double>(healed.bytes_between_workers), lost_bytes / 4);
}

TEST_F(Fetching, FallsBackOnTheMasterWhereWorkersCannotReachEachOther) {
  fit({});
  Scenario scenario{.faults = {loss}};
  for (WorkerId worker = 0; worker < 5; ++worker)
    scenario.faults.push_back({Fault::Kind::cut_peers, worker});
  EXPECT_EQ(fit(scenario).bytes_between_workers, 0);
}

}  // namespace

}  // namespace firstk::test
