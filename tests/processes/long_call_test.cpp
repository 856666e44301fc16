#include <gtest/gtest.h>
#include <atomic>
#include <thread>

#include "firstk/worker.h"
#include "master/jobs/train/train.h"
#include "master/launch/tcp_runtime.h"
#include "tests/support/errors.h"
#include "tests/support/training.h"

namespace firstk::test {
namespace {

/// One worker, on a thread of this process, whose first call lasts until the test releases it.
class LongCall : public testing::Test {
 protected:
  LongCall() {
    // A worker counts as lost after half of the timeout.
    ClusterOptions options{
        .workers = 1, .threads = 1, .listen = "127.0.0.1:0", .secret = "secret", .timeout = 3};
    options.on_progress = [this](const Progress&) { looks_in_call += is_in_call ? 1 : 0; };
    session.emplace(Settings(options), tcp_runtime());
    worker_ = std::jthread([this, address = session->address()] {
      try {
        run_worker(
            {.master = address, .secret = "secret", .models = {model(true)}, .redial = false});
      } catch (const RunError&) {
        EXPECT_FALSE(computes);
      }
    });
  }

  ~LongCall() override {
    is_released = true;
    session.reset();
  }

  CustomModel model(bool on_worker) {
    return {"mean", [=, this](const Rows& rows, auto parameters, auto gradient) {
              if (on_worker) linger();
              gradient[0] += static_cast<double>(rows.count) * (parameters[0] - 1);
              return static_cast<double>(rows.count) * (1 + (std::pow(parameters[0] - 1, 2) / 2));
            }};
  }

  Trained fit() {
    Random random{0};
    const CustomModel own = model(false);
    return train(*session, random_data({20, 1}, Loss::squared, random), {}, {.custom = &own});
  }

  std::optional<Session> session;
  bool computes = true;
  std::atomic<bool> is_in_call = false;
  std::atomic<bool> is_released = false;
  /// The master looks ten times a second.
  std::atomic<int> looks_in_call = 0;

 private:
  void linger() {
    is_in_call = true;
    while (!is_released && (!computes || looks_in_call < 40)) {
      for (const Time end = steady_time() + 0.025; computes && steady_time() < end;) {
      }
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
    }
  }

  std::jthread worker_;
};

TEST_F(LongCall, ThatComputesKeepsTheWorkerAndTheJobBeyondTheTimeout) {
  EXPECT_NEAR(fit().model.weights(0, 0), 1, 1e-6);
  EXPECT_TRUE(session->report().events.empty());
}

TEST_F(LongCall, ThatHangsLosesTheWorker) {
  computes = false;
  EXPECT_TRUE(fails_with<RunError>([&] { fit(); }, {"worker 0"}));
  EXPECT_NE(session->report().workers.at(0).state, "alive");
}

}  // namespace

}  // namespace firstk::test
