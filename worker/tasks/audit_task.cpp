#include <utility>

#include "lib/wire/packing.h"
#include "worker/tasks/model_passes.h"
#include "worker/tasks/sequential_task.h"

namespace firstk {
namespace {

/// Compares one chunk with its checksum in each slice. The result is 1 if all agree, and else 0.
class ChecksumPass final : public Computation {
 public:
  explicit ChecksumPass(std::vector<PanelStore::UsedChunk> chunks) : chunks_(std::move(chunks)) {}

  double advance() override {
    if (chunks_.empty()) return 1;
    const auto& [piece, checksum] = chunks_[done_++];
    intact_ = intact_ && checksum_of(piece) == checksum;
    return static_cast<double>(done_) / static_cast<double>(chunks_.size());
  }

  Block result() override { return dense_block(1, 1, std::vector{intact_ ? 1.0 : 0.0}); }

 private:
  std::vector<PanelStore::UsedChunk> chunks_;
  std::size_t done_ = 0;
  bool intact_ = true;
};

class AuditTask final : public SequentialTask {
 public:
  AuditTask(const TaskHost& host, Audit order, Time now)
      : SequentialTask(order.data), host_(host), order_(std::move(order)), answer_{order_.number} {
    run({std::make_unique<ChecksumPass>(host_.store.used_chunks(order_.data))}, now,
        [this](const Block& intact) {
          answer_.data_is_intact = intact.values.as<double>()[0] > 0;
        });
  }

 private:
  void run(Work work, Time ready, std::function<void(const Block&)> keep) {
    begin_work(std::move(work), 0, 1, ready,
               [this, keep = std::move(keep)](const Block& result, Time now) {
                 keep(result);
                 go_on(now);
               });
  }

  void go_on(Time now) {
    if (answer_.sums.size() == order_.sums.size()) return host_.master.send(answer_);
    const auto& [gradient, parameters] = order_.sums[answer_.sums.size()];
    const ModelPasses passes(unpack<GradientSpec>(gradient), host_.context, true);
    passes.require_fit(order_.rows, parameters);
    run(passes.sum({{order_.rows, 1}}, parameters), now,
        [this](const Block& sum) { answer_.sums.push_back(sum); });
  }

  TaskHost host_;
  Audit order_;
  AuditAnswer answer_;
};

}  // namespace

std::unique_ptr<WorkerTask> start_task(const TaskHost& host, Audit order, Time now) {
  return std::make_unique<AuditTask>(host, std::move(order), now);
}

}  // namespace firstk
