#include <algorithm>
#include <numeric>

#include "lib/base/memory_limit.h"
#include "lib/base/random.h"
#include "lib/matrix/row_source.h"
#include "lib/matrix/vector_kernels.h"
#include "lib/wire/packing.h"
#include "worker/python/function_runner.h"
#include "worker/tasks/workload.h"

namespace firstk {
namespace {

/// In each epoch, a chunk's rows are taken at a random stride from a random start, and cut into the
/// batches. So each row is in one batch of the epoch, and every holder of the chunk draws the same.
Examples batch_of(const Examples& all, std::uint64_t chunk, const FunctionSpec& spec) {
  const std::size_t rows = all.rows();
  if (spec.batches == 1 || rows == 0) return all;
  Random random{spec.seed, chunk, spec.step / spec.batches};
  std::size_t stride = 1 + random.below(rows);
  while (std::gcd(stride, rows) != 1) ++stride;
  const std::size_t start = random.below(rows);
  // The chunks round their batches' sizes at different steps.
  const std::size_t batch = (spec.step + random.below(spec.batches)) % spec.batches;
  std::vector<std::size_t> chosen;
  for (std::size_t i = batch * rows / spec.batches; i < (batch + 1) * rows / spec.batches; ++i)
    chosen.push_back((start + (i * stride)) % rows);
  std::ranges::sort(chosen);
  BufferPool pool;
  return all.with_rows(source_of(all.features)->gather(chosen, pool), chosen);
}

struct FunctionTerm {
  Examples rows;
  std::uint64_t chunk = 0;
  double coefficient = 1;
};

/// What the units of one round share.
struct FunctionRound {
  FunctionSpec spec;
  Bytes arguments;
  const ComputeContext& context;
  /// Written by a slice, and taken once its unit is done.
  std::optional<FunctionReport> report;
};

class FunctionSum final : public Computation {
 public:
  FunctionSum(std::shared_ptr<FunctionRound> round, std::vector<FunctionTerm> terms)
      : round_(std::move(round)), spec_(round_->spec), terms_(std::move(terms)) {}

  double advance() override {
    try {
      if (done_ < terms_.size()) go_on(*round_->context.runner);
    } catch (const RunError& error) {
      is_running_ = false;
      // The process may have been killed from outside, or by an earlier call.
      if (std::exchange(has_failed_, true))
        give_up(FunctionReport::Kind::from_worker, error.what());
    }
    return done_ == terms_.size() ? 1
                                  : static_cast<double>(done_) / static_cast<double>(terms_.size());
  }

  Block result() override {
    if (report_) round_->report = std::move(report_);
    if (sum_.size() == 0) std::ranges::fill(allocate(), std::byte{});
    return dense_block(spec_.element, 1, spec_.padded_size(), sum_.bytes());
  }

 private:
  void go_on(FunctionRunner& runner) {
    if (!is_running_) {
      if (!runner.becomes_free(spec_.patience)) return;
      const FunctionTerm& term = terms_[done_];
      const Examples rows = batch_of(term.rows, term.chunk, spec_);
      if (rows.rows() == 0) {
        ++done_;
        return;
      }
      runner.begin({spec_, round_->arguments, rows}, round_->context.threads);
      is_running_ = true;
    }
    if (!runner.becomes_idle(spec_.patience)) return;
    is_running_ = false;
    if (!runner.complaint().empty())
      return give_up(FunctionReport::Kind::from_python, runner.complaint());
    add(terms_[done_++].coefficient, Bytes(runner.result()));
  }

  std::span<std::byte> allocate() {
    return (sum_ = Buffer(spec_.padded_size() * size_of(spec_.element))).as<std::byte>();
  }

  void add(double coefficient, const Bytes& part) {
    if (spec_.is_folded) {
      std::ranges::copy(part.view(), allocate().begin());
      return;
    }
    if (sum_.size() == 0) std::ranges::fill(allocate(), std::byte{});
    add_scaled(coefficient, part.as<double>(), sum_.as<double>());
  }

  void give_up(FunctionReport::Kind kind, std::string text) {
    report_ = {spec_.call, kind, std::move(text)};
    done_ = terms_.size();
  }

  std::shared_ptr<FunctionRound> round_;
  const FunctionSpec& spec_;
  std::vector<FunctionTerm> terms_;
  std::size_t done_ = 0;
  bool is_running_ = false;
  bool has_failed_ = false;
  std::optional<FunctionReport> report_;
  Buffer sum_;
};

class FunctionWorkload final : public Workload {
 public:
  explicit FunctionWorkload(FunctionRound round)
      : round_(std::make_shared<FunctionRound>(std::move(round))) {}

  Work begin(const std::shared_ptr<PanelStore::Held>& held) override {
    // A few rows show the result's form.
    constexpr std::size_t rows_to_probe = 64;
    const FunctionSpec& spec = round_->spec;
    std::vector<FunctionTerm> terms;
    double entries = 0;
    for (const Panel& piece : held->pieces) {
      if (!piece.chunk || piece.block.element > Element::float32)
        throw WireError("the master sent no rows for a function");
      Examples rows = piece.chunk->examples_with(piece.block);
      if (!rows.well_formed()) throw WireError("the master sent damaged rows for a function");
      if (spec.size == 0) rows = rows.slice({0, std::min(rows.rows(), rows_to_probe)});
      entries += static_cast<double>(piece.block.entries());
      terms.push_back({std::move(rows), piece.chunk->number, piece.chunk->coefficient});
    }
    return {std::make_unique<FunctionSum>(round_, std::move(terms)),
            gradient_flops(entries / static_cast<double>(spec.batches), 1)};
  }

  std::optional<Message> take_note() override {
    return std::exchange(round_->report, std::nullopt);
  }

 private:
  std::shared_ptr<FunctionRound> round_;
};

}  // namespace

std::unique_ptr<Workload> function_workload(const Start& order, const ComputeContext& context) {
  const auto spec = unpack<FunctionSpec>(order.work.workload);
  const bool is_summable =
      spec.element == Element::float64 || (spec.element == Element::float32 && spec.is_folded);
  if (!context.runner || !is_summable || spec.batches == 0 || spec.batches > max_dimension ||
      spec.size > physical_memory() / 8)
    throw WireError("the master asked for a sum that makes no sense");
  std::unique_ptr<Workload> each =
      std::make_unique<FunctionWorkload>(FunctionRound{spec, order.operand.values, context});
  if (spec.is_folded) return folding(std::move(each));
  return each;
}

}  // namespace firstk
