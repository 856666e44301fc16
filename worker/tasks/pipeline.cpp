#include "worker/tasks/pipeline.h"

#include "lib/matrix/vector_kernels.h"
#include "lib/wire/wire_error.h"

namespace firstk {
namespace {

struct Slot {
  std::uint64_t step = 0;
  /// Without rows until it is filled.
  Block gradient;
};

using Slots = std::vector<Slot>;

class Refreshing final : public Computation {
 public:
  Refreshing(std::unique_ptr<Computation> gradient, std::shared_ptr<PanelStore::Held> held,
             std::size_t slot, std::uint64_t step)
      : gradient_(std::move(gradient)), held_(std::move(held)), slot_(slot), step_(step) {}

  double advance() override { return gradient_->advance(); }

  Block result() override {
    auto& slots = held_->kept<Slots>();
    slots[slot_] = {step_, gradient_->result()};
    const std::size_t size = slots[slot_].gradient.cols;
    std::vector<double> sum(size);
    for (const Slot& slot : slots) {
      if (slot.gradient.cols == size) add_scaled(1, slot.gradient.values.as<double>(), sum);
    }
    return dense_block(1, size, std::move(sum));
  }

 private:
  std::unique_ptr<Computation> gradient_;
  std::shared_ptr<PanelStore::Held> held_;
  std::size_t slot_;
  std::uint64_t step_;
};

}  // namespace

Refresh next_refresh(PanelStore::Held& held, std::uint64_t step) {
  const std::optional<Chunk>& last = held.pieces.back().chunk;
  if (!last || last->slot >= held.pieces.size()) throw WireError("the master sent a bad slot");
  const std::size_t slots = last->slot + 1;
  auto& kept = held.kept<Slots>();
  kept.resize(slots);
  const auto age = [&](std::size_t slot) {
    return kept[slot].gradient.rows == 0 ? UINT64_MAX : step - kept[slot].step;
  };
  Refresh refresh{step % slots};
  std::size_t too_old = 0;
  for (std::size_t offset = 0; offset < slots; ++offset) {
    const std::size_t slot = (step + offset) % slots;
    if (age(slot) > age(refresh.slot)) refresh.slot = slot;
    if (age(slot) > 2 * slots) ++too_old;
  }
  refresh.is_last = too_old <= 1;
  return refresh;
}

std::unique_ptr<Computation> refreshing(std::unique_ptr<Computation> gradient,
                                        std::shared_ptr<PanelStore::Held> held, std::size_t slot,
                                        std::uint64_t step) {
  return std::make_unique<Refreshing>(std::move(gradient), std::move(held), slot, step);
}

}  // namespace firstk
