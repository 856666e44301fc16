#include "master/report/coding_timer.h"

#include "lib/matrix/product.h"

namespace firstk {
namespace {

class TimedDecoder final : public Decoder {
 public:
  TimedDecoder(CodingTimer& timer, Decoder& decoder) : timer_(timer), decoder_(decoder) {}

  [[nodiscard]] bool fits(const Unit& unit, const Result& result) const override {
    return decoder_.fits(unit, result);
  }

  void accept(const Unit& unit, Result result) override {
    const Time start = timer_.now();
    const double flops = product_flops(result.block.entries(), 1);
    decoder_.accept(unit, std::move(result));
    timer_.count(Payload::result, start, flops);
  }

  bool decode(std::size_t stripe) override {
    const Time start = timer_.now();
    const double before = decoder_.flops();
    const bool accurate = decoder_.decode(stripe);
    timer_.count(Payload::result, start, decoder_.flops() - before);
    return accurate;
  }

 private:
  CodingTimer& timer_;
  Decoder& decoder_;
};

}  // namespace

void CodingTimer::count(Payload payload, Time start, double flops) {
  runtime_.charge(payload, flops);
  recorder_.coded(payload, now() - start);
}

void CodingTimer::watch(DataRequest& request) {
  request.make_panel = [this, make = std::move(request.make_panel), sources = request.sources](
                           const Unit& unit, std::size_t piece) {
    const Time start = now();
    Panel panel = make(unit, piece);
    count(Payload::data, start, product_flops(panel.block.entries(), sources(unit)));
    return panel;
  };
}

std::unique_ptr<Decoder> CodingTimer::watch(RoundRequest& task) {
  if (task.coded) {
    task.coded->operand = [this, make = std::move(task.coded->operand),
                           sources = task.coded->sources](std::size_t role) {
      const Time start = now();
      Block operand = make(role);
      count(Payload::operand, start, product_flops(operand.entries(), sources));
      return operand;
    };
  }
  auto decoder = std::make_unique<TimedDecoder>(*this, *task.decoder);
  task.decoder = decoder.get();
  return decoder;
}

}  // namespace firstk
